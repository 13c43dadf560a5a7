import { DEFAULTS } from "../team/defaults.ts";
import { isRecord, type Json, type JsonInput, type JsonObject, toJson } from "../util/json.ts";
import { blame, StateValidationError, type TroupeError } from "./errors.ts";
import { joinMarks, type Marks, NO_MARKS } from "./marks.ts";
import { createMessage, isPart, type Message, type MessageInit } from "./message.ts";
import type { RunStatus, StepResult, StopReason } from "./result.ts";
import { LazyVariables, withChanges } from "./variables.ts";

/** How much of a long history models no longer see. The messages themselves stay. */
export interface Compaction {
  /** Stands for the messages before `keptFrom`. */
  readonly summary: string | null;
  /** The index of the first message that is not summarised. */
  readonly keptFrom: number;
  /** Tool results before this index are shown as stubs. */
  readonly stubbedBefore: number;
  /** The indexes of the messages that stay in view all the same, such as the task. */
  readonly pinned?: readonly number[];
  /** The tokens that are shown of a long message, by its index. */
  readonly clipped?: Readonly<Record<number, number>>;
  /** What had been done by the time of the summary, which is shown beside it. */
  readonly sideEffects?: string;
}

/** Pairs of text that say whom a run is for, such as its tenant. */
export type Labels = Readonly<Record<string, string>>;

/** The data of a State. */
export type StateFields =
  & Omit<
    State,
    | "labels"
    | "marks"
    | "with"
    | "addMessage"
    | "setVariable"
    | "setVariables"
    | "withVariables"
    | "countStep"
  >
  & Partial<Pick<State, "labels" | "marks">>;

const ROLES: readonly string[] = ["system", "user", "assistant", "tool"];
const NOTHING = Object.freeze({});
const NO_MESSAGES: readonly Message[] = Object.freeze([]);
const UNCOMPACTED: Compaction = Object.freeze({ summary: null, keptFrom: 0, stubbedBefore: 0 });

/** What flows through agents and workflows. It never changes: each method returns a new State. */
export class State {
  /** The run's id. */
  readonly id: string;
  /** `running` between steps. A step that fails or is stopped hands on the State that it had reached. */
  readonly status: RunStatus;
  /** The conversation, without any agent's system prompt. */
  readonly messages: readonly Message[];
  /** Values by name. */
  readonly variables: JsonObject;
  /** The run's labels. */
  readonly labels: Labels;
  /** Where its text has come from. Troupe adds to them, and no step can take any away. */
  readonly marks: Marks;
  /** Agent replies plus functions, so far. */
  readonly stepCount: number;
  /** The most that `stepCount` may reach. */
  readonly maxSteps: number;
  /** The step that ran last. */
  readonly currentNode: string | null;
  /** In ISO 8601. */
  readonly createdAt: string;
  /** When its latest message was written, in ISO 8601. */
  readonly updatedAt: string;
  /** The message that began this conversation's work: the run's, or a hand-off's, DAG step's or element's. */
  readonly input: string;
  /** The last answer. */
  readonly content: string;
  /** The last answer, parsed, where its agent has an output schema. */
  readonly output: Json;
  /** Why the last answer ends where it does. */
  readonly stopReason: StopReason;
  /** The steps of the latest DAG, by name. */
  readonly steps: Readonly<Record<string, StepResult>>;
  /** How much of the history is summarised. */
  readonly compaction: Compaction;
  /** Why the State is `failed` or `cancelled`. */
  readonly error: TroupeError | null;
  /** Its fields, where to read them from the State itself would put its variables together. */
  readonly #lazy: Partial<StateFields> | undefined;

  /** Makes a State, which is empty but for the fields given. */
  constructor(fields: Partial<StateFields> = {}) {
    this.id = fields.id ?? crypto.randomUUID();
    this.status = fields.status ?? "running";
    this.messages = Object.freeze(fields.messages ?? NO_MESSAGES);
    const { variables = NOTHING } = fields;
    this.variables = variables instanceof LazyVariables ? NOTHING : Object.freeze(variables);
    this.labels = fields.labels ?? NOTHING;
    this.marks = fields.marks ?? NO_MARKS;
    this.stepCount = fields.stepCount ?? 0;
    this.maxSteps = fields.maxSteps ?? DEFAULTS.limits.maxSteps;
    this.currentNode = fields.currentNode ?? null;
    this.createdAt = fields.createdAt ?? new Date().toISOString();
    this.updatedAt = this.messages.at(-1)?.timestamp ?? this.createdAt;
    this.input = fields.input ?? "";
    this.content = fields.content ?? "";
    this.output = fields.output ?? null;
    this.stopReason = fields.stopReason ?? "end_turn";
    this.steps = fields.steps ?? NOTHING;
    this.compaction = fields.compaction ?? UNCOMPACTED;
    this.error = fields.error ?? null;
    if (variables instanceof LazyVariables) {
      this.#lazy = fields;
      Object.defineProperty(this, "variables", { get: () => variables.whole });
    }
    Object.freeze(this);
  }

  /** Replaces fields, without the checks that the other methods make. */
  with(changes: Partial<StateFields>): State {
    return new State({ ...this.#lazy ?? this, ...changes });
  }

  /** Adds a message. An assistant's text becomes the last answer. */
  addMessage(init: MessageInit): State {
    if (!ROLES.includes(init.role)) {
      throw new StateValidationError(
        `Cannot add a message whose role is "${init.role}": use ${ROLES.join(", ")}.`,
      );
    }
    const { content } = init;
    if (typeof content !== "string" && !(Array.isArray(content) && content.every(isPart))) {
      throw new StateValidationError(
        "Cannot add a message whose content is neither text nor a list of parts.",
      );
    }
    const message = createMessage(toJson(init, "the message") as unknown as MessageInit);
    const answer = init.role === "assistant" && typeof content === "string" ? { content, output: null } : {};
    return this.with({ messages: [...this.messages, message], ...answer });
  }

  /** Sets a variable to a copy of `value`, which must be JSON. */
  setVariable(name: string, value: unknown): State {
    return this.withVariables({ [name]: toJson(value, `the variable "${name}"`) });
  }

  /** Sets several variables. */
  setVariables(values: JsonInput): State {
    return this.withVariables(toVariables(values));
  }

  /** Counts a step, and throws past `maxSteps`. */
  countStep(): State {
    if (this.stepCount < this.maxSteps) return this.with({ stepCount: this.stepCount + 1 });
    throw new StateValidationError(`Cannot take another step: max_steps is ${this.maxSteps}.`, {
      code: "max_steps",
    });
  }

  /** Sets variables that are frozen JSON already, without a copy or a check. */
  withVariables(changes: JsonObject): State {
    return this.with({ variables: withChanges((this.#lazy ?? this).variables!, changes) as JsonObject });
  }
}

export function withMarks(state: State, more: Marks | undefined): State {
  const marks = joinMarks(state.marks, more);
  return marks === state.marks ? state : state.with({ marks });
}

export function toVariables(values: unknown): JsonObject {
  const variables = toJson(values, "the variables");
  if (isRecord(variables)) return variables as JsonObject;
  throw new StateValidationError(
    `Variables must be an object of values by name, not ${JSON.stringify(variables)}.`,
  );
}

/** The variables that `after` has set since `before`. Values never change, so identity tells. */
export function changedVariables(before: State, after: State): JsonObject {
  if (before.variables === after.variables) return NOTHING;
  return Object.fromEntries(
    Object.entries(after.variables).filter(([name, value]) => before.variables[name] !== value),
  );
}

/** The State that a step hands up when it cannot go on. An error that is not ours is blamed on the step at `path`. */
export function failed(state: State, cause: unknown, { path }: { readonly path: readonly string[] }): State {
  const error = blame(`The step "${path.join(" > ")}"`, cause);
  return state.with({ status: error.code === "cancelled" ? "cancelled" : "failed", error });
}
