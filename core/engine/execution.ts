import type { ModelSpec } from "../contracts/provider.ts";
import type { Entry, NewRun, Store } from "../contracts/store.ts";
import type { Tool } from "../contracts/tool.ts";
import {
  ConfigurationError,
  conflict,
  failureOf,
  FrameworkEngineError,
  isResumable,
  TroupeError,
} from "../data/errors.ts";
import { type Marks, NO_MARKS } from "../data/marks.ts";
import type { Answer, RunResult, RunStatus, Wait } from "../data/result.ts";
import { failed, type State } from "../data/state.ts";
import { tenantOf } from "../data/tenant.ts";
import { type Completed, type Recorded, type Resumption, ROOT, type RunInput } from "../journal/entries.ts";
import { Journal } from "../journal/journal.ts";
import { CHILDREN_KEY, isInside, outerKeyOf, SESSION_KEY } from "../journal/keys.ts";
import { DEFAULTS } from "../team/defaults.ts";
import type { Definition, Limits, Step } from "../team/definition.ts";
import type { Secrets } from "../team/secrets.ts";
import type { Team } from "../team/team.ts";
import { Notifier } from "../util/notifier.ts";
import type { AnyActorLogic } from "../util/xstate_types.ts";
import { childrenEffect } from "./children.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Harness } from "./harness.ts";
import { Inbox } from "./inbox.ts";
import { type History, initialState, NO_HISTORY, readSession } from "./initial_state.ts";
import { divergence, replay } from "./replay.ts";
import type { Effect } from "./request.ts";
import { type Halt, type Owner, type RunContext, Scope, StepPool } from "./scope.ts";
import { WAITS } from "./wait_kinds.ts";
import { interruptedActions } from "./waits.ts";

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
  readonly recordedNames?: RunContext["recordedNames"];
  readonly limits?: Limits;
  readonly model?: ModelSpec;
  readonly tools?: readonly (string | Tool)[];
  /** Default: the team's. */
  readonly secrets?: Secrets;
  readonly deps?: unknown;
  /** The run is about to be undone. */
  readonly undo?: boolean;
  readonly harness?: Harness;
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
  readonly createdAt: string;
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
  readonly recordedNames: ReadonlyMap<Definition, string>;
  readonly harness: Harness | undefined;
  readonly haltListeners: Set<(reason: TroupeError) => void> = new Set();
  readonly failures: Map<string, Scope> = new Map();
  readonly undoable: Map<string, Scope> = new Map();
  readonly admitted: RunContext["admitted"] = new Map();
  /** Told when the machines end, a wait begins, or nothing more will start without help. */
  readonly changed: Notifier = new Notifier();
  /** The State that the root step handed up, once it has. */
  end: State | undefined;
  /** The session as the run found it, once that has been read. */
  history: History | undefined;
  halted: Halt | undefined;
  /** The result that the run had before it began to take back what it did. */
  beforeUndo: RunResult | undefined;
  subject: RunContext["subject"];
  marks: Marks = NO_MARKS;
  silent = false;
  owner!: Owner;
  readonly #options: ExecutionOptions;
  readonly #scope: Scope;
  #root: RootActor | undefined;
  #resumption: Resumption;

  constructor(run: NewRun, entries: readonly Entry[], options: ExecutionOptions) {
    const { data, time } = entries[0] as Recorded & { type: "run.started" };
    ({
      id: this.id,
      userId: this.userId,
      sessionId: this.sessionId,
      name: this.name,
      createdAt: this.createdAt,
    } = run);
    ({ team: this.team, store: this.store } = this.#options = options);
    this.#resumption = { ...options.limits && { limits: options.limits }, ...options.undo && { undo: true } };
    this.startedAt = time;
    this.input = data.detail!;
    this.model = options.model ?? this.input.model;
    this.tools = [...this.input.tools ?? [], ...options.tools ?? []];
    this.recordedNames = options.recordedNames ?? new Map();
    this.harness = options.harness;
    this.secrets = options.secrets ?? this.team.secrets;
    this.subject = { userId: run.userId, labels: this.input.labels ?? {}, deps: options.deps };
    this.journal = new Journal(run.id, this.secrets, entries);
    const { limits, beforeUndo } = this.journal.projection;
    this.limits = { ...DEFAULTS.limits, ...this.team.settings.limits, ...limits, ...options.limits };
    this.inbox = new Inbox(this.journal);
    this.dispatcher = new Dispatcher(this.journal, this.inbox, this.changed.notify);
    const undoable = Boolean(options.undo || beforeUndo);
    const { callers = [], depth = 0 } = this.input.parent ?? {};
    const steps = new StepPool(this.limits.maxSteps);
    const inherited = {
      steps,
      callers,
      depth,
      tools: [],
      peers: [],
      branchOf: [],
      beside: [],
      undoable,
    };
    this.#scope = new Scope(this, ROOT, inherited);
    this.#open(data.sessionId);
  }

  /** Whether the run is about to be undone, which is not on record yet. */
  get isToBeUndone(): boolean {
    return Boolean(this.#resumption.undo);
  }

  /** Whether it was made for a resume with limits, retries, doubts or an undo, which is not on record yet. */
  get hasResumption(): boolean {
    return Object.keys(this.#resumption).length > 0;
  }

  /** A turn that failed or was cancelled has let go of its session, which may have gained doubts since, or replaced it. */
  async learnOfLaterDoubts(): Promise<void> {
    const { sessionId: id, userId, journal: { projection: { result, actions } } } = this;
    if (id === null || !result || result.status === "waiting") return;
    const session = await this.store.sessions.get({ id, userId, tenant: tenantOf(this.subject) });
    if (session?.replaced?.includes(this.id) && !this.isToBeUndone && !this.journal.projection.beforeUndo) {
      throw conflict(
        `The turn of the run "${this.id}" has been replaced in its session, so it cannot go on.`,
      );
    }
    const doubts = session?.doubts?.filter(({ key, runId }) =>
      runId !== this.id && !actions.at(key as string)
    );
    if (doubts?.length) this.#resumption = { ...this.#resumption, doubts };
  }

  /** What the next owner records as it takes the run up. It is given once. */
  takeResumption(): Resumption {
    const resumption = this.#resumption;
    this.#resumption = {};
    return resumption;
  }

  compile(step: Step): AnyActorLogic {
    return this.#options.compile(step);
  }

  /** Takes the machines through the record, without the failures whose keys are in `retry`. */
  async replay(retry: ReadonlySet<string>, strict?: boolean): Promise<void> {
    const { entries, projection } = this.journal;
    const retried = [...retry].filter((key) => !projection.retried.has(key));
    if (retried.length) this.#resumption = { ...this.#resumption, retried };
    await replay(this.dispatcher, entries, { retry, strict, onUndo: () => this.beginUndo() });
    // Under another key, what was interrupted would run again unasked.
    for (const [key, { started, waiting }] of this.end?.error ? [] : projection.effects) {
      const matters = waiting || (started && projection.actions.at(key)?.safety !== "readOnly");
      const isWithdrawn = [key, outerKeyOf(key)].some((each) => this.dispatcher.withdrawn.has(each));
      if (!matters || this.effectAt(key) || isWithdrawn || this.#hasFailed(key)) continue;
      throw divergence(this.dispatcher, `${waiting ? "waits at" : "has started"} ${key}`);
    }
  }

  /** Takes machines that wait through what another process has recorded since, in which nothing has failed. */
  async catchUp(entries: readonly Entry[]): Promise<void> {
    this.dispatcher.forgetWaits();
    this.journal.catchUp(entries);
    this.inbox.dropUsed();
    await replay(this.dispatcher, entries, { retry: new Set(), onUndo: () => this.beginUndo() });
  }

  /** The failures that ended the run, or are bound to. A user's machine that is still running has handled its own. */
  unhandledFailures(): string[] {
    // It has yet to fail, and is woken only because a child has ended.
    if (this.dispatcher.open.has(CHILDREN_KEY)) return [];
    return [...this.failures].filter(([, step]) => step.visit?.definition.type !== "machine").map(([key]) =>
      key
    );
  }

  /** Whether all that the machines ask for is on record as waiting. */
  get onlyWaits(): boolean {
    const { effects, waits } = this.journal.projection;
    const waitsInside = (outer: string): boolean =>
      [...waits.values()].some(({ key }) => isInside(key, outer));
    return waits.size > 0 &&
      [...this.dispatcher.open.values()].every(({ site: { key }, effect }) =>
        effects.get(key)?.waiting || effect.skippable || waitsInside(key)
      );
  }

  /** Throws where an answer or a signal does not fit its wait. */
  async check(wait: Wait, answer: Answer): Promise<void> {
    const mistake = answer.approved && await WAITS[wait.kind].mistakeIn?.(answer, wait);
    if (mistake) throw new ConfigurationError(mistake);
    const { projection } = this.journal;
    const { key = "" } = projection.waits.get(wait.id) ??
      interruptedActions(projection).find((open) => open.wait.id === wait.id) ?? {};
    await this.effectAt(key)?.check?.(wait, answer);
  }

  /** The open effect with this key. A call that another tool makes is open only as a part of that tool's. */
  effectAt(key: string): Effect | undefined {
    const { open } = this.dispatcher;
    return (open.get(key) ?? open.get(outerKeyOf(key)))?.effect;
  }

  /** Lets the effects that the record does not answer be performed. */
  goLive(owner: Owner): void {
    this.owner = owner;
    this.dispatcher.goLive();
  }

  /** Stops the machines for good, and starts to take back what they did. */
  beginUndo(): void {
    if (this.beforeUndo) return;
    const { beforeUndo, result } = this.journal.projection;
    const state = this.reached().with({ status: "running", error: null });
    this.beforeUndo = beforeUndo ?? result;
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
    const { projection } = this.journal;
    const error = paused ? null : this.halted?.error ?? state.error;
    const status: RunStatus = paused ?? this.halted?.status ?? (error ? "failed" : "completed");
    const open = error ? [...projection.waits.values(), ...interruptedActions(projection)] : [];
    const doubts = open.map(({ wait }) => wait).filter(({ kind }) => kind === "in_doubt");
    const totals = projection.totals();
    if (this.beforeUndo && status === "completed") {
      const { mayHaveActed: _settled, ...before } = this.beforeUndo;
      return { ...before, runId: this.id, waiting: [], ...totals };
    }
    return {
      runId: this.id,
      sessionId: this.sessionId,
      status,
      content: state.content,
      output: state.output,
      stopReason: status === "completed" || error?.code === "incomplete" ? state.stopReason : null,
      stepCount: state.stepCount,
      messageCount: state.messages.length,
      variables: state.variables,
      waiting: paused ? projection.openWaits() : doubts,
      error: error &&
        { ...failureOf(error), message: error.message + warningOf(doubts.map(({ tool }) => tool)) },
      ...(Object.keys(state.steps).length > 0 && { steps: state.steps }),
      ...(state.marks.untrusted || this.input.parent) && { marks: state.marks },
      ...totals,
    };
  }

  #hasFailed(key: string): boolean {
    return this.journal.entries.findLast((entry) => entry.key === key && entry.hash !== undefined)?.type ===
      "action.failed";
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
      this.#root = start(this.#scope, state, (end) => this.#outlastChildren(end));
    } catch (error) {
      this.#finish(failed(state, error, this.#scope));
    }
  }

  /** A run does not end before its children, unless it has only stopped. */
  #outlastChildren(end: State): void {
    const ids = [...this.journal.projection.children.keys()];
    if (!ids.length || this.halted || this.beforeUndo || (end.error && isResumable(end.error))) {
      return this.#finish(end);
    }
    const scope = this.#scope.at(CHILDREN_KEY, [this.name]);
    scope.ask(
      childrenEffect(scope, ids),
      (outcome) => this.#finish(outcome instanceof TroupeError ? failed(end, outcome, scope) : end),
    );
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
