import type { Step } from "../../core/team/definition.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Content } from "../../core/data/message.ts";
import type { Answer } from "../../core/data/result.ts";
import { toEvent } from "../../core/engine/entries.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { ForkOptions, SubmitOptions } from "../api/options.ts";
import { answerInBackground } from "../runs/answer.ts";
import { createFork } from "../runs/fork.ts";
import { NOBODY } from "../runs/handle.ts";
import type { Runner } from "../runs/runner.ts";
import { conflict, isOwned, Takeover } from "../runs/takeover.ts";
import { Poller } from "./poller.ts";
import { work, type WorkOptions } from "./worker.ts";

/** Runs in the background. Each call resolves once the store has the work, and any worker on that store does it. */
export interface Queue {
  /** Adds a run, and resolves to its id. Workers find `step` by its name. */
  submit(step: Step, message?: Content, options?: SubmitOptions): Promise<string>;
  /** Answers a wait. */
  answer(runId: string, answer: Answer): Promise<void>;
  /** Has a failed, cancelled or interrupted run carried on. A completed one is left as it is. */
  resume(runId: string): Promise<void>;
  /** Adds a fork, and tells which tools that are not idempotent it may run again. */
  fork(
    runId: string,
    options: Pick<ForkOptions, "at" | "runId">,
  ): Promise<{ runId: string; mayRepeat: string[] }>;
  /** Makes this process a worker. It resolves once it has been stopped and has handed its runs back. */
  work(options?: WorkOptions): Promise<void>;
}

/** `workers` gets each worker that is started, so that a close can wait for it. */
export function queueOf(runner: Runner, workers: Set<Promise<void>>): Queue {
  const { store } = runner;
  const poller = new Poller(store);

  return {
    async submit(step, message = "", options = {}): Promise<string> {
      requireStorable(options);
      const { run, entries } = await runner.draft(options.runId ?? crypto.randomUUID(), nameOf(step), {
        ...options,
        message,
      });
      await store.create(run, entries);
      runner.events.publish(toEvent(run.id, entries[0])!, NOBODY);
      poller.announce(run.id);
      return run.id;
    },
    async answer(runId, answer): Promise<void> {
      await answerInBackground(runner, runId, answer);
      poller.announce(runId);
    },
    async resume(runId): Promise<void> {
      const record = await runner.find(runId);
      if (record.status === "completed") return;
      if (isOwned(record)) throw conflict(`The run "${runId}" is running. Let it end, or cancel it.`);
      (await new Takeover(runner, record, {}, NOBODY).replayToHead()).discard();
      await store.enqueue(runId);
      poller.announce(runId);
    },
    async fork(
      sourceId,
      { at, runId = crypto.randomUUID() },
    ): Promise<{ runId: string; mayRepeat: string[] }> {
      const fork = await createFork(runner, sourceId, at, runId);
      (await runner.replayToHead(fork, {}, NOBODY)).discard();
      await store.create(fork.run, fork.entries);
      poller.announce(runId);
      return { runId, mayRepeat: fork.mayRepeat };
    },
    work(options = {}): Promise<void> {
      const worker = work(runner, store.queue ?? poller, options).finally(() => workers.delete(worker));
      workers.add(worker);
      return worker;
    },
  };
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
