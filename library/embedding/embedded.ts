import type { AnyActorRef } from "xstate";
import type { Definition } from "../../core/team/definition.ts";
import { blame, errorFrom, TroupeError } from "../../core/data/errors.ts";
import type { Answer } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { State } from "../../core/data/state.ts";
import type { RunRequest } from "../api/options.ts";
import { answer } from "../runs/answer.ts";
import { adopt } from "../runs/fork.ts";
import { type Client, type Ending, NOBODY, type RunHandle, type Work } from "../runs/handle.ts";
import { resume } from "../runs/resume.ts";
import type { Carry, Runner } from "../runs/runner.ts";
import type { Bookmark, Carrier, Reporter } from "./carrier.ts";

/** The latest work on each embedded run. A restored actor waits for the stopped one to have let go. */
const turns = new WeakMap<Runner, Map<string, Promise<void>>>();

/** A runnable in a user's own statechart opens a run, and carries it through its waits. */
export class Embedded implements Carrier {
  readonly runId: string;
  readonly #runner: Runner;
  readonly #carry: Carry & { step: { definition: Definition } };
  readonly #request: RunRequest;
  readonly #restored: Bookmark | undefined;
  #reporter!: Reporter;
  #handle: RunHandle | undefined;
  #execution: Execution | undefined;
  #stopped = false;

  constructor(runner: Runner, definition: Definition, request: RunRequest, restored?: Bookmark) {
    this.runId = request.runId!;
    this.#runner = runner;
    this.#carry = { step: { definition }, model: request.model };
    this.#request = request;
    this.#restored = restored;
  }

  start(reporter: Reporter): void {
    this.#reporter = reporter;
    this.#inTurn((client) => this.#open(client));
  }

  answer(given: Answer): void {
    this.#inTurn((client) =>
      answer(this.#runner, this.runId, given, this.#carry, client).catch((error) => {
        if (!["conflict", "not_found", "config_invalid"].includes(error.code)) throw error;
        // An answer that does not count must not end the actor. Another process may have given the one that does.
        this.#runner.team.warn(`An answer was ignored. ${error.message}`);
        return this.#resume(client);
      })
    );
  }

  stop(): void {
    this.#stopped = true;
    this.#handle?.cancel();
  }

  bookmark(): Bookmark {
    const entries = this.#execution?.journal.entries;
    if (!entries) return this.#restored ?? { seq: 0 };
    return {
      seq: entries.length,
      ...(this.#runner.store.location === "memory" && { journal: entries.slice() }),
    };
  }

  /** The store outranks a snapshot, which may be older. */
  async #open(client: Client): Promise<Ending> {
    const [runner, restored] = [this.#runner, this.#restored];
    if (restored && await runner.store.get(this.runId)) return await this.#resume(client);
    if (!restored?.seq) return await runner.start(this.runId, this.#carry.step, this.#request, client);
    // Starting a lost run again would repeat its side effects, so this fails with `not_found`.
    if (!restored.journal) return await this.#resume(client);
    const { run } = await runner.draft(this.runId, this.#carry.step, this.#request);
    return await adopt(runner, { run, entries: restored.journal }, this.#carry, client);
  }

  #resume(client: Client): Promise<Ending> {
    return resume(this.#runner, this.runId, { ...this.#carry, patient: true }, client);
  }

  #inTurn(work: Work): void {
    const queue = turns.get(this.#runner) ?? new Map<string, Promise<void>>();
    const turn: Promise<void> = Promise.resolve(queue.get(this.runId))
      .then(() => this.#stopped ? undefined : this.#do(work))
      .then(() => void (queue.get(this.runId) === turn && queue.delete(this.runId)));
    turns.set(this.#runner, queue.set(this.runId, turn));
  }

  async #do(work: Work): Promise<void> {
    const { actor, emit, waiting, ended } = this.#reporter;
    const embedding = { actor, onChild: (child: AnyActorRef, pass: Execution) => this.#mirror(child, pass) };
    try {
      this.#handle = this.#runner.open(this.runId, { onEvent: emit, embedding }, work);
      const { result, state, error } = await this.#handle.ending;
      if (result.status === "waiting") return waiting(result.waiting);
      if (result.status === "completed") {
        return ended((state ?? await this.#finalState()).with({ status: "completed" }));
      }
      ended(error ?? errorFrom(result.error ?? { code: "cancelled", message: "The run was handed back." }));
    } catch (error) {
      ended(error instanceof TroupeError ? error : blame(`The run "${this.runId}"`, error));
    }
  }

  #mirror(child: AnyActorRef, execution: Execution): void {
    this.#execution = execution;
    // The states that a machine passes as it unwinds for a pause are not the run's.
    child.subscribe({
      next: ({ value }) => value && !execution.halted && this.#reporter.moved(value),
      error() {},
    });
  }

  /** Another actor or process completed the run, so its State comes from the record, or at least from the result. */
  async #finalState(): Promise<State> {
    const run = await this.#runner.find(this.runId);
    const stored = { run, entries: await this.#runner.store.entries(run.id) };
    const execution = await this.#runner.replayToHead(stored, this.#carry, NOBODY).catch(() => undefined);
    if (execution && !execution.dispatcher.open.size) return await execution.ended;
    execution?.discard();
    const { content, output, variables, stepCount, steps } = run.result!;
    return new State({ id: run.id, content, output, variables, stepCount, steps });
  }
}
