import type { ModelSpec } from "../contracts/provider.ts";
import type { Entry, NewRun, Store } from "../contracts/store.ts";
import type { Tool } from "../contracts/tool.ts";
import { failureOf, FrameworkEngineError, TroupeError } from "../data/errors.ts";
import type { Answer, RunResult, RunStatus, Wait } from "../data/result.ts";
import { failed, type State } from "../data/state.ts";
import { DEFAULTS } from "../team/defaults.ts";
import type { Definition, Limits, Step } from "../team/definition.ts";
import type { Secrets } from "../team/secrets.ts";
import type { Team } from "../team/team.ts";
import { Notifier } from "../util/notifier.ts";
import type { AnyActorLogic } from "../util/xstate_types.ts";
import { Dispatcher } from "./dispatcher.ts";
import {
  type Completed,
  ENDINGS,
  isInside,
  type Recorded,
  ROOT,
  type RunInput,
  type Site,
} from "./entries.ts";
import { Inbox } from "./inbox.ts";
import { type History, initialState, NO_HISTORY, readSession, SESSION_KEY } from "./initial_state.ts";
import { Journal } from "./journal.ts";
import { replay } from "./replay.ts";
import type { Effect } from "./request.ts";
import { type Halt, type Owner, type RunContext, Scope, StepPool } from "./scope.ts";
import type { OpenEffect, Started } from "./summary.ts";
import type { Trial } from "./trial.ts";
import { callsInDoubt } from "./waits.ts";

export type { Halt };

/** The actor at the top of a run. */
export interface RootActor {
  /** The State that the run has reached, though it has not ended. */
  reached(): State;
  stop(): void;
}

/** Starts an actor, which calls `onEnd` with the State that it ends with. */
export type StartActor = (scope: Scope, state: State, onEnd: (state: State) => void) => RootActor;

/** What this process adds to a run's record. */
export interface ExecutionOptions {
  readonly team: Team;
  readonly store: Store;
  readonly compile: RunContext["compile"];
  /** It is called inside the run, so a team that has lost the run's step can still end it. */
  readonly start: StartActor;
  /** Starts the actor that takes back all that the run did. */
  readonly startUndo: StartActor;
  readonly formerNames?: RunContext["formerNames"];
  readonly limits?: Limits;
  readonly model?: ModelSpec;
  readonly tools?: readonly (string | Tool)[];
  /** Default: the team's. */
  readonly secrets?: Secrets;
  readonly deps?: unknown;
  /** The run is about to be undone. */
  readonly undo?: boolean;
  readonly trial?: Trial;
}

const PAUSED: Halt = {
  status: "cancelled",
  error: new FrameworkEngineError("The run paused.", { code: "cancelled" }),
};

/** A run's machines in one process: first they go through its record, and then they are live. */
export class Execution implements RunContext {
  readonly id: string;
  readonly name: string;
  readonly userId: string | null;
  readonly sessionId: string | null;
  readonly startedAt: string;
  readonly input: RunInput;
  readonly limits: RunContext["limits"];
  readonly model: ModelSpec | undefined;
  readonly tools: readonly (string | Tool)[];
  readonly team: Team;
  readonly secrets: Secrets;
  readonly store: Store;
  readonly journal: Journal;
  readonly inbox: Inbox;
  readonly dispatcher: Dispatcher;
  readonly formerNames: ReadonlyMap<Definition, string>;
  readonly trial: Trial | undefined;
  readonly haltListeners: Set<(reason: TroupeError) => void> = new Set();
  readonly failures: Map<string, Scope> = new Map();
  readonly undoable: Map<string, Scope> = new Map();
  /** Told when the machines end, a wait begins, or nothing more will start without help. */
  readonly changed: Notifier = new Notifier();
  /** The State that the root step handed up, once it has. */
  end: State | undefined;
  /** The session as the run found it, once that has been read. */
  history: History | undefined;
  halted: Halt | undefined;
  /** The keys of the failed effects that the replay left open. */
  retried: readonly string[] = [];
  /** The result that the run had before it began to take back what it did. */
  beforeUndo: RunResult | undefined;
  subject: RunContext["subject"];
  silent = false;
  owner!: Owner;
  readonly #options: ExecutionOptions;
  readonly #scope: Scope;
  #root: RootActor | undefined;

  constructor(run: NewRun, entries: readonly Entry[], options: ExecutionOptions) {
    const { data, time } = entries[0] as Recorded & { type: "run.started" };
    ({ id: this.id, userId: this.userId, sessionId: this.sessionId, name: this.name } = run);
    ({ team: this.team, store: this.store } = this.#options = options);
    this.startedAt = time;
    this.input = data.detail!;
    this.model = options.model ?? this.input.model;
    this.tools = [...this.input.tools ?? [], ...options.tools ?? []];
    this.formerNames = options.formerNames ?? new Map();
    this.trial = options.trial;
    this.secrets = options.secrets ?? this.team.secrets;
    this.subject = { userId: run.userId, labels: this.input.labels ?? {}, deps: options.deps };
    this.journal = new Journal(run.id, this.secrets, entries);
    const { summary } = this.journal;
    this.limits = { ...DEFAULTS.limits, ...this.team.settings.limits, ...summary.limits, ...options.limits };
    this.inbox = new Inbox(this.journal);
    this.dispatcher = new Dispatcher(this.journal, this.inbox, {
      onChange: this.changed.notify,
      onStopped: (site, started) => this.#tellOfStop(site, started),
    });
    const undoable = Boolean(options.undo || summary.undoFrom);
    const steps = new StepPool(this.limits.maxSteps);
    this.#scope = new Scope(this, ROOT, { steps, callers: [], depth: 0, tools: [], peers: [], undoable });
    this.#open(data.sessionId);
  }

  /** Whether the run was taken up in order to undo it. */
  get isToBeUndone(): boolean {
    return Boolean(this.#options.undo);
  }

  compile(step: Step): AnyActorLogic {
    return this.#options.compile(step);
  }

  /** Takes the machines through the record, without the failures whose keys are in `retry`. */
  async replay(retry: ReadonlySet<string>, strict?: boolean): Promise<void> {
    const { entries, summary } = this.journal;
    this.retried = [...retry].filter((key) => !summary.retried.has(key));
    await replay(this.dispatcher, entries, { retry, strict, onUndo: () => this.beginUndo() });
  }

  /** The failures that ended the run, or are bound to. A user's machine that is still running has handled its own. */
  unhandledFailures(): string[] {
    return [...this.failures].filter(([, step]) => step.visit?.definition.type !== "machine").map(([key]) =>
      key
    );
  }

  /** Whether all that the machines ask for is on record as waiting. */
  get onlyWaits(): boolean {
    const { effects, waits } = this.journal.summary;
    const waitsInside = (outer: string): boolean =>
      [...waits.values()].some(({ key }) => isInside(key, outer));
    return waits.size > 0 &&
      [...this.dispatcher.open.values()].every(({ site: { key }, effect }) =>
        effects.get(key)?.waiting || effect.formerlyUnrecorded || waitsInside(key)
      );
  }

  /** Throws where an answer or a signal does not fit its wait. */
  async check(wait: Wait, answer: Answer): Promise<void> {
    const { waits, effects } = this.journal.summary;
    const isInDoubt = ([, { started }]: [string, OpenEffect]): boolean =>
      started?.name === wait.tool && started.callId === wait.callId;
    const key = waits.get(wait.id)?.key ?? [...effects].find(isInDoubt)?.[0] ?? "";
    await this.effectAt(key)?.check?.(wait, answer);
  }

  /** The open effect with this key. A call that another tool makes is open only as a part of that tool's. */
  effectAt(key: string): Effect | undefined {
    const { open } = this.dispatcher;
    return (open.get(key) ?? open.get(key.slice(0, key.lastIndexOf(":"))))?.effect;
  }

  /** Lets the effects that the record does not answer be performed. */
  goLive(owner: Owner): void {
    this.owner = owner;
    this.dispatcher.goLive();
  }

  /** Stops the machines for good, and starts to take back what they did. */
  beginUndo(): void {
    if (this.beforeUndo) return;
    const { entries, summary } = this.journal;
    const ending = entries.slice(0, summary.undoFrom).findLast(({ type }) =>
      type !== "run.waiting" && ENDINGS.includes(type)
    );
    const state = this.reached().with({ status: "running", error: null });
    this.beforeUndo = (ending!.data as { result: RunResult }).result;
    this.silent = true;
    this.#root?.stop();
    for (const request of this.dispatcher.open.values()) this.dispatcher.withdraw(request);
    this.silent = false;
    this.end = undefined;
    this.failures.clear();
    this.#start(this.#options.startUndo, state);
  }

  /** Aborts what is in flight and unwinds the machines. The first halt is the one that counts. */
  halt(halt: Halt): void {
    if (this.halted) return;
    this.halted = halt;
    for (const listener of this.haltListeners) listener(halt.error);
    this.dispatcher.halt(halt.error);
  }

  /** Lets go of the machines, and records nothing. */
  discard(): void {
    this.silent = true;
    this.halt(PAUSED);
  }

  /** The State that the run has ended with, or has reached. */
  reached(): State {
    return this.end ?? this.#root?.reached() ?? initialState(this.#scope.at(ROOT.key), NO_HISTORY);
  }

  /** The result of a run that has ended, or else of one that is left with the status `paused`. */
  resultOf(state: State, paused?: "waiting" | "pending"): RunResult {
    const { summary } = this.journal;
    const { usage, ownUsage, toolsUsed, citations, undo } = summary;
    const error = paused ? null : this.halted?.error ?? state.error;
    const status: RunStatus = paused ?? this.halted?.status ?? (error ? "failed" : "completed");
    const doubts = error ? [...summary.openWaits(), ...callsInDoubt(this.id, summary)] : [];
    const inDoubt = doubts.filter(({ kind }) => kind === "in_doubt");
    const result: RunResult = {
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
      ...ownUsage && { ownUsage },
      waiting: paused ? summary.openWaits() : inDoubt,
      error: error &&
        { ...failureOf(error), message: error.message + warningOf(inDoubt.map(({ tool }) => tool)) },
      ...(Object.keys(state.steps).length > 0 && { steps: state.steps }),
      ...(citations.size > 0 && { citations: [...citations.values()] }),
      ...undo,
    };
    const isUndone = this.beforeUndo && status === "completed";
    return isUndone ? { ...this.beforeUndo!, runId: this.id, waiting: [], ...undo } : result;
  }

  /** A run that goes on has no error to say it in. A halt says it in the result. */
  #tellOfStop(site: Site, { name: tool, callId }: Started): void {
    if (this.halted || this.silent) return;
    const message =
      `${tool} was stopped part of the way, so its outcome is unknown. It may have taken effect.`;
    this.team.warn(`In the run ${this.id}, ${message}`);
    if (callId === null) return;
    const data = {
      tool,
      callId,
      error: { code: "cancelled", message },
      durationMs: 0,
      inDoubt: true,
    } as const;
    this.journal.note(site, { type: "tool.failed", data });
  }

  #open(sessionId: string | null): void {
    const scope = this.#scope;
    if (sessionId === null) return this.#start(this.#options.start, initialState(scope, NO_HISTORY));
    scope.at(SESSION_KEY).ask(readSession(scope, sessionId), (outcome) => {
      if (outcome instanceof TroupeError) {
        return this.#finish(failed(initialState(scope, NO_HISTORY), outcome, scope));
      }
      this.history = (outcome as Completed<History>).data.result;
      this.#start(this.#options.start, initialState(scope, this.history));
    });
  }

  #start(start: StartActor, state: State): void {
    try {
      this.#root = start(this.#scope, state, (end) => this.#finish(end));
    } catch (error) {
      this.#finish(failed(state, error, this.#scope));
    }
  }

  #finish(state: State): void {
    this.end = state;
    this.changed.notify();
  }
}

function warningOf(inDoubt: readonly string[]): string {
  return inDoubt.length
    ? ` The outcome of ${[...new Set(inDoubt)].join(", ")} is unknown: it may have taken effect.`
    : "";
}
