import { setTimeout as sleep } from "node:timers/promises";
import { createTroupe, type Step, type Troupe, workflow } from "../../../mod.ts";
import type { Count, Engine } from "../contract.ts";

const POLL_MS = 20;

export async function open(url: string, step: () => number): Promise<Engine> {
  const [troupe, counter] = await withCounter(url, step);
  const submit = (runId: string, count: Count): Promise<string> =>
    troupe.queue.submit(counter, "", { runId, variables: { ...count } });
  let working: Promise<void> | undefined;
  return {
    run: async (runId, count) =>
      (await troupe.run(counter, "", { runId, variables: { ...count } }).result).output,
    // Only a worker goes on with a run that another process has signalled.
    async park(id, count): Promise<void> {
      working ??= troupe.queue.work();
      await submit(id, count);
      while ((await troupe.store.get(id))!.status !== "waiting") await sleep(POLL_MS);
    },
    resume: async (id) => (await troupe.resume(id).result).output,
    queue(concurrency) {
      working = troupe.queue.work({ concurrency });
      return Promise.resolve(submit);
    },
    async isBusy(): Promise<boolean> {
      const { pending, running, waiting } = await troupe.queue.stats();
      return pending + running + waiting > 0;
    },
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
