import type { AnyActorRef } from "xstate";
import { parentOf } from "../../actors/xstate/internals.ts";
import { blame, errorFrom } from "../../core/data/errors.ts";
import { joinMarks, NO_MARKS } from "../../core/data/marks.ts";
import type { AnswerInit, RunResult } from "../../core/data/result.ts";
import { State } from "../../core/data/state.ts";
import type { RunContext, Scope } from "../../core/engine/scope.ts";
import type { Definition } from "../../core/team/definition.ts";
import { requireKnownKeys } from "../../core/util/keys.ts";
import { Timeout } from "../../core/util/timeout.ts";
import { ANSWER_KEYS } from "../api/option_keys.ts";
import type { RunRequest } from "../api/options.ts";
import { answer } from "../commands/answer.ts";
import { cancel } from "../commands/cancel.ts";
import { resume } from "../commands/resume.ts";
import { add, start } from "../commands/start.ts";
import { direct, type Sender } from "../commands/submit.ts";
import type { Submission } from "../driver/drive.ts";
import type { ExecuteOptions } from "../driver/executions.ts";
import type { Ending, RunHandle } from "../driver/handle.ts";
import type { Runner } from "../driver/runner.ts";
import { expiriesOf } from "../driver/timers.ts";
import { follow } from "../records/follow.ts";
import type { ActorBridge, Bookmark, RunDriver } from "./driver.ts";

/** The latest work on each embedded run. A restored actor waits for the stopped one to have let go. */
const turns = new WeakMap<Runner, Map<string, Promise<void>>>();

/** A runnable in a user's own statechart opens a run, and carries it through its waits. */
export class Embedded implements RunDriver {
  readonly runId: string;
  readonly #runner: Runner;
  readonly #step: { definition: Definition };
  readonly #request: RunRequest;
  readonly #restored: Bookmark | undefined;
  #bridge!: ActorBridge;
  #handle: RunHandle | undefined;
  #run: RunContext | undefined;
  /** Set while the run waits, and no process of ours has it. */
  #watching: AbortController | undefined;
  #lastSeq = 0;
  #stopped = false;

  constructor(runner: Runner, definition: Definition, request: RunRequest, restored?: Bookmark) {
    this.runId = request.runId!;
    this.#runner = runner;
    this.#step = { definition };
    this.#request = request;
    this.#restored = restored;
  }

  start(bridge: ActorBridge): void {
    this.#bridge = bridge;
    this.#inTurn(() => this.#carry((sender) => this.#open(sender)));
  }

  answer(given: AnswerInit): void {
    const send = (sender: Sender): Promise<Submission> => {
      requireKnownKeys(given, { ...ANSWER_KEYS, type: true }, "troupe.answer");
      return answer(this.#runner, this.runId, given, sender);
    };
    this.#inTurn(() => this.#carry(send, true));
  }

  /** A run that its parent has left is cancelled. One whose whole system stops waits on, to be restored. */
  stop(): void {
    const parent = this.#bridge && parentOf(this.#bridge.actor);
    const wasWaiting = this.#watching !== undefined && !this.#stopped;
    this.#stopped = true;
    this.#stopWatching();
    this.#handle?.cancel();
    if (!wasWaiting || !parent) return;
    this.#inTurn(async () => {
      if (rootOf(parent).getSnapshot().status !== "stopped") {
        await cancel(this.#runner, this.runId).catch(() => {});
      }
    });
  }

  bookmark(): Bookmark {
    const entries = this.#run?.journal.entries;
    if (!entries) return this.#restored ?? { seq: 0 };
    return {
      seq: entries.length,
      ...(this.#runner.store.location === "memory" && { journal: entries.slice() }),
    };
  }

  get #options(): ExecuteOptions {
    return {
      step: this.#step,
      model: this.#request.model,
      tools: this.#request.tools?.filter((tool) => typeof tool !== "string"),
      budget: this.#request.budget,
    };
  }

  /** The store outranks a snapshot, which may be older. */
  async #open(sender: Sender): Promise<Submission> {
    const [runner, restored] = [this.#runner, this.#restored];
    if (restored && await runner.store.get(this.runId)) return await this.#resume(sender);
    if (!restored?.seq) return await start(runner, this.runId, this.#step, this.#request, sender.client);
    // Starting a lost run again would repeat its side effects, so this fails with `not_found`.
    if (!restored.journal) return await this.#resume(sender);
    const { run } = await runner.draft(this.runId, this.#step, this.#request);
    return await add(runner, { run, entries: restored.journal }, sender);
  }

  #resume(sender: Sender): Promise<Submission> {
    return resume(this.#runner, this.runId, sender, true);
  }

  #inTurn(work: () => Promise<void>): void {
    const queue = turns.get(this.#runner) ?? new Map<string, Promise<void>>();
    const turn: Promise<void> = Promise.resolve(queue.get(this.runId)).then(work)
      .then(() => void (queue.get(this.runId) === turn && queue.delete(this.runId)));
    turns.set(this.#runner, queue.set(this.runId, turn));
  }

  async #carry(send: (sender: Sender) => Promise<Submission>, isAnswer = false): Promise<void> {
    if (this.#stopped) return;
    const { actor, emit, ended } = this.#bridge;
    const embedding = { actor, onRoot: (root: AnyActorRef, scope: Scope) => this.#mirror(root, scope.run) };
    this.#stopWatching();
    try {
      this.#handle = direct(this.#runner, this.runId, {
        ...this.#options,
        embedding,
        onEvent: (event) => {
          this.#lastSeq = event.seq ?? this.#lastSeq;
          emit(event);
        },
      }, send);
      await this.#report(await this.#handle.ending);
    } catch (cause) {
      const error = blame(`The run "${this.runId}"`, cause);
      if (!isAnswer || !["conflict", "not_found", "config_invalid"].includes(error.code)) return ended(error);
      // An answer that does not count must not end the actor. Another process may have given the one that does.
      this.#runner.team.warn(`An answer was ignored. ${error.message}`);
      const record = await this.#runner.store.get(this.runId).catch(() => undefined);
      if (record?.status === "cancelled") await this.#report({ result: record.result! });
      else await this.#carry((sender) => this.#resume(sender));
    }
  }

  async #report({ result, state, error }: Ending): Promise<void> {
    const { waiting, ended } = this.#bridge;
    if (result.status === "waiting") {
      this.#watch(result);
      return waiting(result.waiting);
    }
    if (result.status === "completed") {
      return ended((state ?? await this.#finalState()).with({ status: "completed" }));
    }
    ended(error ?? errorFrom(result.error ?? { code: "cancelled", message: "The run was handed back." }));
  }

  /** Follows a waiting run, which any process may carry on, and ends its waits when their time comes. */
  #watch({ waiting }: RunResult): void {
    if (this.#stopped) return;
    const { signal } = this.#watching = new AbortController();
    const soonest = Math.min(...expiriesOf(waiting).map(({ at }) => at));
    const resume = (): void =>
      this.#inTurn(() => signal.aborted ? Promise.resolve() : this.#carry((sender) => this.#resume(sender)));
    const timeout = soonest === Infinity ? undefined : new Timeout(soonest - Date.now() + 1, resume);
    this.#follow(signal).catch((cause) => this.#bridge.ended(blame(`The run "${this.runId}"`, cause)))
      .finally(() => timeout?.cancel());
  }

  async #follow(signal: AbortSignal): Promise<void> {
    for await (
      const event of follow(this.#runner, this.runId, {
        after: this.#lastSeq,
        follow: true,
        signal,
        unref: true,
      })
    ) {
      if (signal.aborted) return;
      this.#lastSeq = event.seq ?? this.#lastSeq;
      this.#bridge.emit(event);
      if (!("result" in event)) continue;
      this.#stopWatching();
      return await this.#report(event);
    }
  }

  #stopWatching(): void {
    this.#watching?.abort();
    this.#watching = undefined;
  }

  #mirror(root: AnyActorRef, run: RunContext): void {
    this.#run = run;
    // The states that a machine passes as it is let go of are not the run's.
    root.subscribe({ next: ({ value }) => value && !run.halted && this.#bridge.moved(value), error() {} });
  }

  /** Another actor or process completed the run, so its State comes from the record, or at least from the result. */
  async #finalState(): Promise<State> {
    const { executions } = this.#runner;
    const run = await this.#runner.find(this.runId);
    const execution = await executions.replayToHead(await executions.read(run), this.#options).catch(
      () => undefined,
    );
    const state = execution?.end;
    execution?.discard();
    const { content, output, variables, stepCount, steps, toolsUsed } = run.result!;
    const marks = run.result!.marks ?? joinMarks(NO_MARKS, { private: toolsUsed });
    return state ?? new State({ id: run.id, content, output, variables, stepCount, steps, marks });
  }
}

function rootOf(actor: AnyActorRef): AnyActorRef {
  const parent = parentOf(actor);
  return parent ? rootOf(parent) : actor;
}
