import { providedIn } from "../../actors/compile.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { queueStats } from "../../core/engine/queue_stats.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { SubmitOptions } from "../api/options.ts";
import type { Queue } from "../api/queue.ts";
import { answer } from "../commands/answer.ts";
import { fork, forkId } from "../commands/fork.ts";
import { publish } from "../commands/publish.ts";
import { unlessRepeated } from "../commands/repeats.ts";
import { resume } from "../commands/resume.ts";
import { signal } from "../commands/signal.ts";
import { start } from "../commands/start.ts";
import { undo } from "../commands/undo.ts";
import type { Runner } from "../driver/runner.ts";
import { drain } from "./drain.ts";
import type { Submit } from "./schedules.ts";
import { Worker } from "./worker.ts";

/** `workers` gets each worker that is started, so that a close can wait for it. */
export function queueOf(runner: Runner, workers: Set<Promise<unknown>>): Queue {
  const submit: Submit = ({ name, run, message, variables, priority }, runId) =>
    queue.submit(run, message, { runId, labels: { schedule: name }, variables, priority });

  function track<T>(work: () => Promise<T>): Promise<T> {
    const worker: Promise<T> = work().finally(() => workers.delete(worker));
    workers.add(worker);
    return worker;
  }

  const queue: Queue = {
    async submit(step, message = "", options = {}): Promise<string> {
      requireStorable(options);
      if (providedIn(runner.team.resolve(step)).length) {
        throw new ConfigurationError(
          "A run in the background cannot have provided steps, as workers find steps by name.",
        );
      }
      return (await start(runner, options.runId ?? crypto.randomUUID(), nameOf(step), {
        ...options,
        message,
      })).runId;
    },
    answer: (runId, given, options = {}) =>
      unlessRepeated(runner, runId, options, () => answer(runner, runId, given, { options })),
    signal: async (runId, name, payload = null, options = {}) =>
      void await signal(runner, runId, name, payload, { options }),
    publish: (name, key, payload = null, options = {}) => publish(runner, name, key, payload, options, false),
    undo: (runId, { by, ...options } = {}) =>
      unlessRepeated(runner, runId, options, () => undo(runner, runId, { options }, { by })),
    resume: (runId, options = {}) =>
      unlessRepeated(runner, runId, options, () => resume(runner, runId, { options })),
    async fork(sourceId, { at, runId, by, idempotencyKey }): Promise<{ runId: string; mayRepeat: string[] }> {
      const id = runId ?? forkId(sourceId, idempotencyKey);
      const { mayRepeat } = await fork(runner, sourceId, at, id, { options: { idempotencyKey } }, by);
      return { runId: id, mayRepeat };
    },
    stats: ({ tenant } = {}) => queueStats(runner.store, tenant),
    work: (options = {}) => track(async () => await new Worker(runner, options).work(submit)),
    drain: (options = {}) => track(() => drain(runner, submit, options)),
  };
  return queue;
}

function requireStorable({ model, tools = [] }: SubmitOptions): void {
  if (typeof model === "object" && model.apiKey !== undefined) {
    throw new ConfigurationError("A run in the background cannot take an apiKey, as keys are never stored.");
  }
  if (tools.some((tool) => typeof tool !== "string")) {
    throw new ConfigurationError(
      "A run in the background takes tools by name. Register them in each worker.",
    );
  }
}
