import type { ModelSpec } from "../contracts/provider.ts";
import type { Store } from "../contracts/store.ts";
import type { Tool } from "../contracts/tool.ts";
import type { DEFAULTS } from "../team/defaults.ts";
import type { AgentDefinition, Limits } from "../team/definition.ts";
import { digest } from "../util/digest.ts";
import { type TroupeError, WorkflowExecutionError } from "../data/errors.ts";
import { createMessage, type Message, type MessageInit } from "../data/message.ts";
import type { Team } from "../team/team.ts";
import type { Budget } from "./budget.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { EntryData, RunInput } from "./entries.ts";
import type { Journal, Place } from "./journal.ts";

/** The run, as the machines inside it see it. */
export interface RunContext {
  readonly id: string;
  readonly userId: string | null;
  readonly startedAt: string;
  readonly input: RunInput;
  readonly limits: Limits & Required<Pick<Limits, keyof typeof DEFAULTS.limits>>;
  /** Replaces every agent's model. */
  readonly model: ModelSpec | undefined;
  /** Tools that every agent gets. */
  readonly tools: readonly (string | Tool)[];
  readonly budgets: readonly Budget[];
  readonly team: Team;
  readonly store: Store;
  readonly journal: Journal;
  readonly dispatcher: Dispatcher;
  /** Called when the run halts, before its requests fail. */
  readonly haltListeners: Set<(reason: TroupeError) => void>;
  /** Whether the machines are unwinding for a pause, which leaves no trace in the journal. */
  readonly pausing: boolean;
}

/** The steps that are left to a run, or to one element of a map. Concurrent branches draw on the same pool. */
export class StepPool {
  readonly #size: number;
  #taken = 0;

  constructor(size: number) {
    this.#size = size;
  }

  get empty(): boolean {
    return this.#taken >= this.#size;
  }

  take(): void {
    if (this.empty) throw this.exhausted();
    this.#taken++;
  }

  exhausted(): TroupeError {
    return new WorkflowExecutionError(
      `The run has used all ${this.#size} of its steps. Resume it with a higher max_steps limit.`,
      { code: "max_steps" },
    );
  }
}

/** What a step inherits from those around it. */
export interface Inheritance {
  readonly steps: StepPool;
  /** The agents and workflows that are running around it, and itself. */
  readonly callers: readonly string[];
  /** The hand-offs that led here. */
  readonly depth: number;
  /** The tools of the workflows around it. */
  readonly tools: readonly (string | Tool)[];
  /** The members of the swarm that it is in. */
  readonly peers: readonly AgentDefinition[];
}

/** A place in a run's tree of steps. Keys come from names and visit counts alone, so a replay makes the same. */
export class Scope implements Place {
  readonly run: RunContext;
  readonly key: string;
  readonly path: readonly string[];
  readonly inherited: Inheritance;
  #visits: Map<string, number> | undefined;

  constructor(run: RunContext, { key, path }: Place, inherited: Inheritance) {
    this.run = run;
    this.key = key;
    this.path = path;
    this.inherited = inherited;
  }

  /** The scope of the next visit to a step, such as `/review#0/writer#1`. */
  child(name: string, inherited: Inheritance = this.inherited): Scope {
    const place = { key: this.#visit(`/${name}`), path: [...this.path, name] };
    return new Scope(this.run, place, inherited);
  }

  /** The scope of the next thing of a kind that this step does itself, such as `/writer#1:model#2`. */
  next(kind: string): Scope {
    return new Scope(this.run, { key: this.#visit(`:${kind}`), path: this.path }, this.inherited);
  }

  note(fact: EntryData): void {
    if (!this.run.pausing) this.run.journal.note(this, fact);
  }

  /** Makes a message whose id comes from a key, as a machine may not draw a random one. */
  message(init: MessageInit & { timestamp: string }, key: string = this.key): Message {
    return createMessage({ ...init, id: this.run.id + key });
  }

  #visit(segment: string): string {
    const count = (this.#visits ??= new Map()).get(segment) ?? 0;
    this.#visits.set(segment, count + 1);
    return `${this.key}${segment}#${count}`;
  }
}

/** Short and of plain characters, as payment APIs want it. */
export function idempotencyKeyOf(runId: string, key: string): string {
  return `${runId}-${digest(key)}`;
}
