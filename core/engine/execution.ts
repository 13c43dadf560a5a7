import { type AnyActorRef, createActor } from "xstate";
import type { ModelSpec } from "../contracts/provider.ts";
import type { Entry, NewRun, Store } from "../contracts/store.ts";
import type { Tool } from "../contracts/tool.ts";
import { DEFAULTS } from "../team/defaults.ts";
import type { Limits } from "../team/definition.ts";
import { FrameworkEngineError, TroupeError } from "../data/errors.ts";
import type { RunEvent } from "../data/events.ts";
import type { RunResult, RunStatus } from "../data/result.ts";
import type { State } from "../data/state.ts";
import type { Team } from "../team/team.ts";
import { Budget } from "./budget.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type Completed, type EntryData, failureOf, type Recorded, type RunInput } from "./entries.ts";
import { Journal, ROOT } from "./journal.ts";
import { type History, initialState, NO_HISTORY, readSession } from "./initial_state.ts";
import { Replay } from "./replay.ts";
import { type RunContext, Scope, StepPool } from "./scope.ts";
import { failed, type StepLogic } from "./step.ts";

/** What this process adds to a run's record. */
export interface ExecutionOptions {
  readonly team: Team;
  readonly store: Store;
  /** Gives the root step. It is called inside the run, so a team that has lost the step can still end it. */
  readonly logic: () => StepLogic;
  readonly publish: (event: RunEvent) => void;
  readonly limits?: Limits;
  readonly model?: ModelSpec;
  readonly tools?: readonly (string | Tool)[];
  readonly budget?: Budget;
  readonly strict?: boolean;
  readonly parent?: Embedding;
}

/** The actor that embeds a run, and what tells it of the root step's actor. */
export interface Embedding {
  readonly actor: AnyActorRef;
  onChild(child: AnyActorRef, execution: Execution): void;
}

/** Why the machines are stopped before their end. */
export type Halt =
  | { readonly status: "waiting" | "pending" }
  | { readonly status: "failed" | "cancelled"; readonly error: TroupeError };

/** One pass of a run's machines, in one process: first through its record, and then live. */
export class Execution implements RunContext {
  readonly id: string;
  readonly userId: string | null;
  readonly sessionId: string | null;
  readonly startedAt: string;
  readonly input: RunInput;
  readonly limits: RunContext["limits"];
  readonly model: ModelSpec | undefined;
  readonly tools: readonly (string | Tool)[];
  readonly budgets: Budget[] = [];
  readonly team: Team;
  readonly store: Store;
  readonly journal: Journal;
  readonly dispatcher: Dispatcher;
  readonly replay: Replay;
  readonly haltListeners: Set<(reason: TroupeError) => void> = new Set();
  /** Resolves to the State that the root step handed up. */
  readonly ended: Promise<State>;
  /** The session as the run found it, once that has been read. */
  history: History | undefined;
  halted: Halt | undefined;
  /** Called when the run can go no further by itself. */
  onIdle: () => void = () => {};
  readonly #name: string;
  readonly #options: ExecutionOptions;
  readonly #end: (state: State) => void;

  constructor(run: NewRun, entries: readonly Entry[], options: ExecutionOptions) {
    const { data, time } = entries[0] as Recorded & { type: "run.started" };
    ({ id: this.id, userId: this.userId, sessionId: this.sessionId, name: this.#name } = run);
    ({ team: this.team, store: this.store } = this.#options = options);
    ({ promise: this.ended, resolve: this.#end } = Promise.withResolvers<State>());
    this.startedAt = time;
    this.input = data.detail!;
    this.model = options.model ?? this.input.model;
    this.tools = [...this.input.tools ?? [], ...options.tools ?? []];
    this.journal = new Journal(run.id, this.team.secrets, options.publish);
    this.journal.load(entries);
    this.limits = {
      ...DEFAULTS.limits,
      ...this.team.settings.limits,
      ...this.journal.summary.limits,
      ...options.limits,
    };
    this.dispatcher = new Dispatcher(this.journal, () => this.onIdle());
    this.replay = new Replay(this.dispatcher, options.strict ?? false);
    this.#open(data.sessionId);
  }

  get pausing(): boolean {
    return this.halted !== undefined && !("error" in this.halted);
  }

  /** Whether all that the machines ask for is a person's answer. */
  get onlyWaits(): boolean {
    const requests = [...this.dispatcher.open.values()];
    return requests.length > 0 && requests.every(({ effect }) => "waitId" in effect);
  }

  /** Lets the effects that the record does not answer be performed. */
  goLive(): void {
    const { tokens, costUsd } = this.limits;
    const { usage } = this.journal.summary;
    const spent = { tokens: usage.inputTokens + usage.outputTokens, costUsd: usage.costUsd ?? 0 };
    if (tokens !== undefined || costUsd !== undefined) {
      this.budgets.push(new Budget({ tokens, costUsd }, spent));
    }
    if (this.#options.budget) this.budgets.push(this.#options.budget);
    this.dispatcher.goLive();
  }

  /** Aborts what is in flight and unwinds the machines. The first halt is the one that counts. */
  halt(halt: Halt): void {
    if (this.halted) return;
    this.halted = halt;
    const reason = "error" in halt
      ? halt.error
      : new FrameworkEngineError("The run paused.", { code: "cancelled" });
    for (const listener of this.haltListeners) listener(reason);
    this.dispatcher.halt(reason);
  }

  /** Lets go of a pass that has only replayed. */
  discard(): void {
    this.halt({ status: "pending" });
  }

  /** The entry that marks a takeover. It keeps the limits that came with it, for the next. */
  resumption(): EntryData<"run.resumed"> {
    const { limits } = this.#options;
    return { type: "run.resumed", data: { name: this.#name, ...(limits && { detail: { limits } }) } };
  }

  resultOf(state: State): RunResult {
    const { usage, toolsUsed, waits } = this.journal.summary;
    const status: RunStatus = this.halted?.status ?? (state.error ? "failed" : "completed");
    const error = this.halted ? "error" in this.halted ? this.halted.error : null : state.error;
    return {
      runId: this.id,
      sessionId: this.sessionId,
      status,
      content: state.content,
      output: state.output,
      stopReason: status === "completed" ? state.stopReason : null,
      stepCount: state.stepCount,
      messageCount: state.messages.length,
      variables: state.variables,
      toolsUsed: [...toolsUsed],
      usage,
      waiting: this.pausing ? [...waits.values()] : [],
      error: error && failureOf(error),
      ...(Object.keys(state.steps).length > 0 && { steps: state.steps }),
    };
  }

  #open(sessionId: string | null): void {
    const steps = new StepPool(this.limits.maxSteps);
    const scope = new Scope(this, ROOT, { steps, callers: [], depth: 0, tools: [], peers: [] });
    if (sessionId === null) return this.#start(scope);
    this.dispatcher.ask(readSession(scope, sessionId), (outcome) => {
      if (outcome instanceof TroupeError) {
        return this.#end(failed(initialState(scope, NO_HISTORY), outcome, scope));
      }
      this.history = (outcome as Completed<History>).data.result;
      this.#start(scope);
    });
  }

  #start(scope: Scope): void {
    const state = initialState(scope, this.history ?? NO_HISTORY);
    const fail = (error: unknown): void => this.#end(failed(state, error, scope));
    const { logic, parent } = this.#options;
    try {
      const actor = createActor(logic(), { input: { state, scope }, parent: parent?.actor });
      actor.subscribe({ complete: () => this.#end(actor.getSnapshot().output!), error: fail });
      parent?.onChild(actor, this);
      actor.start();
    } catch (error) {
      fail(error);
    }
  }
}
