import type { Command } from "../contracts/command.ts";
import type { ModelSpec } from "../contracts/provider.ts";
import type { Store } from "../contracts/store.ts";
import type { RunSubject, Tool } from "../contracts/tool.ts";
import { TroupeError, WorkflowExecutionError } from "../data/errors.ts";
import { joinMarks, type Marks, NO_MARKS } from "../data/marks.ts";
import { createMessage, type Message, type MessageInit } from "../data/message.ts";
import type { State } from "../data/state.ts";
import type { EntryData, Parentage, RunInput, Site } from "../journal/entries.ts";
import type { Journal } from "../journal/journal.ts";
import { isInside } from "../journal/keys.ts";
import type { DEFAULTS } from "../team/defaults.ts";
import type { AgentDefinition, Definition, Limits, Step } from "../team/definition.ts";
import type { Secrets } from "../team/secrets.ts";
import type { Team } from "../team/team.ts";
import type { AnyActorLogic } from "../util/xstate_types.ts";
import type { Budget } from "./budget.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Harness } from "./harness.ts";
import type { Inbox } from "./inbox.ts";
import type { Effect, Request, Settle } from "./request.ts";

/** The run, as the actors inside it see it. */
export interface RunContext {
  readonly id: string;
  /** The agent or workflow that it runs. */
  readonly name: string;
  readonly userId: string | null;
  readonly sessionId: string | null;
  readonly startedAt: string;
  /** Later than `startedAt` in a fork. */
  readonly createdAt: string;
  readonly input: RunInput;
  readonly limits: Limits & Required<Pick<Limits, keyof typeof DEFAULTS.limits>>;
  /** Replaces every agent's model. */
  readonly model: ModelSpec | undefined;
  /** Tools that every agent gets. */
  readonly tools: readonly (string | Tool)[];
  readonly team: Team;
  readonly secrets: Secrets;
  /** The run's user, labels and deps, as tools get them. A replay has no deps. */
  readonly subject: Required<RunSubject>;
  readonly store: Store;
  readonly journal: Journal;
  readonly inbox: Inbox;
  readonly dispatcher: Dispatcher;
  /** What the process that holds the run adds to it. Only an effect that is performed may ask for it. */
  readonly owner: Owner;
  readonly halted: Halt | undefined;
  /** Whether the machines are being let go of, which leaves no trace in the journal. */
  readonly silent: boolean;
  /** Called when the run halts, before its requests fail. */
  readonly haltListeners: Set<(reason: TroupeError) => void>;
  /** The keys of the failed effects that no machine has acted on, each with the step that it has risen to. */
  readonly failures: Map<string, Scope>;
  /** The steps and agents whose work may have to be undone, by key. */
  readonly undoable: Map<string, Scope>;
  /** The tools of the calls that a policy has let through, with the length of the journal at that time, by key. */
  readonly admitted: Map<string, { readonly tool: string; readonly seq: number }>;
  /** The marks of all that any of its steps has heard. */
  marks: Marks;
  /** The names that bare functions had when the run began, where they have changed since. */
  readonly recordedNames: ReadonlyMap<Definition, string>;
  /** Set where the run is only a test. */
  readonly harness: Harness | undefined;
  compile(step: Step): AnyActorLogic;
  halt(halt: Halt): void;
}

/** Why the machines are stopped before their end. */
export interface Halt {
  readonly status: "failed" | "cancelled";
  readonly error: TroupeError;
}

export interface RunBudget extends Pick<Budget, "limit" | "reserve"> {
  /** It lets no call go whose upper bound does not fit. */
  readonly strict?: boolean;
}

/** What a child run is started with. */
export type ChildInput = Pick<RunInput, "message" | "variables" | "marks">;

/** What a run can do to other runs. */
export interface OtherRuns {
  /** Starts a child under this id, unless there is one. */
  start(
    id: string,
    step: Step,
    input: ChildInput,
    parent: Parentage,
  ): Promise<void>;
  /** Has a child go on that has stopped. */
  resume(id: string): Promise<void>;
  /** Cancels a child, unless it has ended. */
  cancel(id: string): Promise<void>;
  /** Cancels a child, and takes back what it did. It throws where that does not come to an end. */
  undo(id: string): Promise<void>;
  /** Gives any run a command, and has it go on if it waits. One that is gone or has ended is left alone. */
  tell(id: string, command: Command): Promise<void>;
}

export interface Owner {
  readonly budgets: readonly RunBudget[];
  /** Whether workers see the run through, so that nobody is there to resume it. */
  readonly background: boolean;
  readonly others: OtherRuns;
  /** Keeps the lease alive even if the user's code blocks the thread. */
  expectBlocking(): void;
}

/** The steps that are left to a run, or to one element of a map. Concurrent branches draw on the same pool. */
export class StepPool {
  readonly #size: number;
  #taken = 0;

  constructor(size: number) {
    this.#size = size;
  }

  take(): void {
    if (this.#taken < this.#size) return void this.#taken++;
    throw new WorkflowExecutionError(
      `The run has used all ${this.#size} of its steps. Resume it with a higher max_steps limit.`,
      { code: "max_steps" },
    );
  }
}

/** What a step inherits from those around it. */
export interface Inheritance {
  /** Hears of each outcome that is delivered inside it. */
  readonly onOutcome?: () => void;
  readonly steps: StepPool;
  /** The agents and workflows that are running around it, and itself. */
  readonly callers: readonly string[];
  /** The hand-offs that led here. */
  readonly depth: number;
  /** The tools of the workflows around it. */
  readonly tools: readonly (string | Tool)[];
  /** The agents that it can transfer the conversation to. */
  readonly peers: readonly AgentDefinition[];
  /** The keys of the workflows around it whose other branches do work of their own. */
  readonly branchOf: readonly string[];
  /** The keys of the calls that were asked for in one reply with it, or with a hand-off that led here. */
  readonly beside: readonly string[];
  /** Whether what it does may be undone. */
  readonly undoable: boolean;
}

/** One visit to a step. */
export interface Visit {
  readonly definition: Definition;
  /** The State that it was given. */
  readonly state: State;
  /** Whoever runs it passes the marks to it and back, as it knows what text goes each way. */
  readonly isolated?: boolean;
}

/** A site in a run's tree of steps. Keys come from names and visit counts alone, so a replay makes the same. */
export class Scope implements Site {
  readonly run: RunContext;
  readonly key: string;
  readonly path: readonly string[];
  readonly inherited: Inheritance;
  /** Set where the scope is a step's. */
  readonly visit: Visit | undefined;
  /** The scope of the step around it, or the run's own. */
  readonly outer: Scope | undefined;
  /** Whether the step never starts anything because something else in it failed. */
  independent = false;
  /** In a box, as the elements of a function's map share its closure, and so its marks. */
  #heard: { marks: Marks } | undefined;
  #counts: Map<string, number> | undefined;

  constructor(run: RunContext, { key, path }: Site, inherited: Inheritance, outer?: Scope, visit?: Visit) {
    this.run = run;
    this.key = key;
    this.path = path;
    this.inherited = inherited;
    this.outer = outer;
    this.visit = visit;
  }

  /** The scope of the step that this one is, or is a part of. */
  get step(): Scope {
    return this.visit ? this : this.outer ?? this;
  }

  /** The marks of all that its step has been given, and has heard since from its effects and its steps. */
  get marks(): Marks {
    return this.step.#box.marks;
  }

  /** Adds to those. */
  hear(marks: Marks | undefined): void {
    const box = this.step.#box;
    box.marks = joinMarks(box.marks, marks);
    this.run.marks = joinMarks(this.run.marks, marks);
  }

  shareMarksWith(other: Scope): void {
    this.#heard = other.step.#box;
  }

  /** Records marks for the effect with this key. Its step hears of them with the outcome, whatever that is. */
  mark(marks: Marks | undefined): void {
    const data = joinMarks(NO_MARKS, marks);
    if (data !== NO_MARKS) this.note({ type: "effect.marked", data });
  }

  /** The marks that come with the outcome of the effect with this key. */
  marksOf(effect: Pick<Effect, "marks">): Marks {
    return joinMarks(effect.marks?.() ?? NO_MARKS, this.run.journal.projection.marks.get(this.key));
  }

  /** The scope of the next visit to a step, such as `/review#0/writer#1`. */
  child(name: string, inherited: Inheritance = this.inherited, visit?: Visit): Scope {
    const site = { key: this.#nextKey(`/${name}`), path: [...this.path, name] };
    return new Scope(this.run, site, inherited, this.step, visit);
  }

  /** The scope of the next thing of a kind that this step does itself, such as `/writer#1:model#2`. */
  next(kind: string): Scope {
    return this.at(this.#nextKey(`:${kind}`));
  }

  /** A scope inside this step, whose key is not counted out. */
  at(key: string, path: readonly string[] = this.path): Scope {
    return new Scope(this.run, { key, path }, this.inherited, this.step);
  }

  /** The scopes of so many calls that this step makes at once. */
  nextCalls(count: number): Scope[] {
    const keys = Array.from({ length: count }, () => this.#nextKey(":call"));
    const inherited = count > 1
      ? { ...this.inherited, beside: [...this.inherited.beside, ...keys] }
      : this.inherited;
    return keys.map((key) => new Scope(this.run, { key, path: this.path }, inherited, this.step));
  }

  /** Whether a key is in another branch than this scope, another element of a map, or another call of one reply. */
  isApartFrom(key: string): boolean {
    if (this.inherited.beside.some((call) => isInside(key, call) && !isInside(this.key, call))) return true;
    let step: Scope | undefined = this.step;
    while (step && !isInside(key, step.key)) step = step.outer;
    return step !== undefined && this.inherited.branchOf.includes(step.key);
  }

  /** Asks for the effect that has this scope's key. */
  ask<Outcome extends EntryData>(effect: Effect<Outcome>, settle: Settle<Outcome>): Request {
    return this.run.dispatcher.ask(this, effect, (outcome) => {
      this.inherited.onOutcome?.();
      this.hear(this.marksOf(effect));
      if (outcome instanceof TroupeError) this.run.failures.set(this.key, this.step);
      (settle as Settle)(outcome);
    });
  }

  note(entry: EntryData): void {
    if (!this.run.silent) this.run.journal.note(this, entry);
  }

  /** Makes a message whose id comes from a key, as a machine may not draw a random one. */
  message(init: MessageInit & { timestamp: string }): Message {
    return createMessage({ ...init, id: this.run.id + this.key });
  }

  /** The step has ended. If it failed, the failures in it rise to the step around it. If not, they are history. */
  leave(failed: boolean): void {
    const { failures } = this.run;
    for (const [key, step] of failures) {
      if (step !== this) continue;
      if (failed) failures.set(key, this.outer!);
      else failures.delete(key);
    }
  }

  get #box(): { marks: Marks } {
    return this.#heard ??= { marks: NO_MARKS };
  }

  #nextKey(segment: string): string {
    // A step that goes on after a failure has acted on it.
    if (this.run.failures.size && this.visit && !this.independent) this.leave(false);
    const count = (this.#counts ??= new Map()).get(segment) ?? 0;
    this.#counts.set(segment, count + 1);
    return `${this.key}${segment}#${count}`;
  }
}
