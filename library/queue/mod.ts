import { providedIn } from "../../actors/compile.ts";
import type { Step } from "../../core/team/definition.ts";
import { ConfigurationError, conflict, StoreError } from "../../core/data/errors.ts";
import { type Content, textOf } from "../../core/data/message.ts";
import type { AnswerInit } from "../../core/data/result.ts";
import { toEvent } from "../../core/engine/entries.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { ForkOptions, SignalOptions, SubmitOptions } from "../api/options.ts";
import { answerInBackground, questionIn } from "../runs/answer.ts";
import { createFork } from "../runs/fork.ts";
import { handsBack, NOBODY } from "../runs/handle.ts";
import { resume } from "../runs/resume.ts";
import type { Runner } from "../runs/runner.ts";
import { signalInBackground } from "../runs/signal.ts";
import { isOwned } from "../runs/status.ts";
import { undoRun } from "../runs/undo.ts";
import { Poller } from "./poller.ts";
import { work, type WorkOptions } from "./worker.ts";

/** Runs in the background. Each call resolves once the store has the work, and any worker on that store does it. */
export interface Queue {
  /** Adds a run, and resolves to its id. Workers find `step` by its name. In a session, it answers a waiting question. */
  submit(step: Step, message?: Content, options?: SubmitOptions): Promise<string>;
  /** Answers a wait. */
  answer(runId: string, answer: AnswerInit): Promise<void>;
  /** Sends a signal. */
  signal(
    runId: string,
    name: string,
    payload?: unknown,
    options?: Pick<SignalOptions, "idempotencyKey">,
  ): Promise<void>;
  /** Has what a run that has ended did taken back. */
  undo(runId: string): Promise<void>;
  /** Has a failed, cancelled or interrupted run carried on. A completed one is left as it is. */
  resume(runId: string, options?: Pick<SubmitOptions, "limits">): Promise<void>;
  /** Adds a fork, and tells which tools and steps that are not read-only it may run again. */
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

  const queue: Queue = {
    async submit(step, message = "", options = {}): Promise<string> {
      requireStorable(options);
      if (providedIn(runner.team.resolve(step)).length) {
        throw new ConfigurationError(
          "A run in the background cannot have provided steps, as workers find steps by name.",
        );
      }
      const { run, entries } = await runner.draft(options.runId ?? crypto.randomUUID(), nameOf(step), {
        ...options,
        message,
      });
      try {
        await store.create(run, entries);
      } catch (error) {
        const isBusy = error instanceof StoreError && error.code === "conflict" &&
          options.session !== undefined;
        const question = isBusy && !await store.get(run.id) &&
          await questionIn(runner, run);
        if (!question) throw error;
        await queue.answer(question.runId, { id: question.wait.id, value: textOf(message) });
        return question.runId;
      }
      runner.events.publish(toEvent(run.id, entries[0])!, NOBODY);
      poller.announce(run.id);
      return run.id;
    },
    async answer(runId, answer): Promise<void> {
      await answerInBackground(runner, runId, answer);
      poller.announce(runId);
    },
    async signal(runId, name, payload = null, { idempotencyKey } = {}): Promise<void> {
      await signalInBackground(runner, runId, name, payload, idempotencyKey);
      poller.announce(runId);
    },
    async undo(runId): Promise<void> {
      await undoRun(runner, runId, {}, handsBack(NOBODY));
      poller.announce(runId);
    },
    async resume(runId, { limits } = {}): Promise<void> {
      const record = await runner.find(runId);
      if (record.status === "completed") return;
      if (isOwned(record)) throw conflict(`The run "${runId}" is running. Let it end, or cancel it.`);
      // Only a run's owner can record new limits.
      if (limits) await resume(runner, runId, { limits }, handsBack(NOBODY));
      else {
        runner.executions.release(await runner.executions.restore(record, {}));
        await store.enqueue(runId);
      }
      poller.announce(runId);
    },
    async fork(
      sourceId,
      { at, runId = crypto.randomUUID() },
    ): Promise<{ runId: string; mayRepeat: string[] }> {
      const fork = await createFork(runner, sourceId, at, runId);
      (await runner.executions.replayToHead(fork, {})).discard();
      await store.create(fork.run, fork.entries);
      poller.announce(runId);
      return { runId, mayRepeat: fork.mayRepeat };
    },
    work(options = {}): Promise<void> {
      const worker = work(runner, {
        queue: store.queue ?? poller,
        submit: ({ run, message, variables }, runId) => queue.submit(run, message, { runId, variables }),
        announce: (runId) => poller.announce(runId),
      }, options).finally(() => workers.delete(worker));
      workers.add(worker);
      return worker;
    },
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
