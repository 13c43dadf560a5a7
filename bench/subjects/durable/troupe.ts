import { createTroupe, type Step, type Troupe, workflow } from "../../../mod.ts";
import type { Count, Engine } from "../contract.ts";

export async function open(url: string, step: () => number): Promise<Engine> {
  const [troupe, counter] = await withCounter(url, step);
  const any = async (status: "pending" | "running" | "waiting"): Promise<boolean> =>
    (await troupe.runs.list({ status, limit: 1 })).length > 0;
  const start = (runId: string, count: Count) =>
    troupe.run(counter, "", { runId, variables: { ...count } }).result;
  return {
    run: async (id, count) => (await start(id, count)).output,
    park: async (id, count) => void await start(id, count),
    resume: async (id) => (await troupe.resume(id).result).output,
    listen: () => void troupe.queue.work(),
    queue(concurrency) {
      troupe.queue.work({ concurrency });
      return Promise.resolve((runId, count) =>
        troupe.queue.submit(counter, "", { runId, variables: { ...count } })
      );
    },
    isBusy: async () => await any("waiting") || await any("pending") || await any("running"),
  };
}

export async function openSender(url: string): Promise<(id: string) => Promise<void>> {
  const [troupe] = await withCounter(url, () => NaN);
  return (id) => troupe.queue.signal(id, "go", true);
}

async function withCounter(store: string, step: () => number): Promise<[Troupe, Step]> {
  const troupe = await createTroupe({ store, limits: { maxSteps: 1_000_000 } });
  const counter = troupe.workflow(workflow({
    name: "counter",
    async run({ steps, waits }, ctx): Promise<number> {
      let sum = 0;
      for (let done = 0; done < steps; done++) sum += await ctx.step("add", step);
      if (!waits) return sum;
      await ctx.waitFor("go");
      return sum + await ctx.step("add", step);
    },
  }));
  return [troupe, counter];
}
