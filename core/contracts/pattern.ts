import type { Content } from "../data/message.ts";
import type { State } from "../data/state.ts";
import type { Definition, Step, WaitDefinition } from "../team/definition.ts";
import type { Json } from "../util/json.ts";
import type { Tool } from "./tool.ts";

/**
 * A kind of workflow. The built-in ones use this same contract. A pattern only arranges steps, and Troupe records,
 * resumes and undoes what they do. So it must read no clock, draw no random number and touch nothing outside.
 */
// deno-lint-ignore no-explicit-any -- a list of patterns has a different kind of workflow for each
export interface Pattern<Workflow = any> {
  /** What a workflow's `type` names. */
  readonly name: string;
  /** What it does, in a sentence. */
  readonly description: string;
  /** Its own keys, as a config file spells them. The workflow has them in camelCase. */
  schema(keys: KeyBuilder): Readonly<Record<string, Key>>;
  /** Every step that it may run. It can run no other, so policies such as `never_reaches` hold. */
  links(workflow: Workflow): readonly Link[];
  /** The most that it can cost, given the most that each link can, in any one unit. */
  bound(workflow: Workflow, costs: readonly number[]): number;
  /** The arrows between its links. Default: none. */
  chart?(workflow: Workflow): PatternChart;
  /** Finds the mistakes that its schema cannot. */
  check?(workflow: Workflow, checker: PatternChecker): void;
  /** The states of its machine. */
  machine(workflow: Workflow, build: MachineBuilder): Statechart;
}

/** The keys that lead to a value inside a definition, as a config file spells them. */
export type KeyPath = readonly (string | number)[];

/** A place where a workflow names a step. */
export interface Link {
  /** The step. */
  readonly step: Step;
  /** The key that names it. */
  readonly path: KeyPath;
  /** What the workflow calls it. Default: the step's own name. */
  readonly name?: string;
  /** Tools that the agents behind this link get. */
  readonly tools?: readonly (string | Tool)[];
  /** The agents of the links that set this can transfer the conversation to one another. */
  readonly transfers?: boolean;
  /** Each visit has a `max_steps` of its own, and all of them together take one of the run's steps. */
  readonly ownSteps?: boolean;
  /** No visit is given any text from the workflow's other steps or visits, and so it gets none of their marks. */
  readonly isolated?: boolean;
}

/** One key of a pattern. */
export interface Key {
  /** The same key, which may be left out. */
  optional(): Key;
}

/** Makes a pattern's keys. Each takes the description that editors and errors show. */
export interface KeyBuilder {
  /** One step. */
  step(description: string): Key;
  /** A list of steps. */
  steps(description: string): Key;
  /** CEL over the State, or in code a function. */
  expression(description: string): Key;
  /** A template, or in code a function. */
  template(description: string): Key;
  /** Any text. */
  text(description: string): Key;
  /** A list of texts. */
  texts(description: string): Key;
  /** A name for something new. */
  name(description: string): Key;
  /** A list of tools. */
  tools(description: string): Key;
  /** A number, which is whole unless it takes `fractions`. */
  number(range: { min: number; max?: number; fractions?: boolean }, description: string): Key;
  /** True or false. */
  flag(description: string): Key;
  /** One of some words. */
  choice(words: readonly string[], description: string): Key;
  /** A length of time, such as `90s`. */
  duration(description: string): Key;
  /** A schema, or any other map of the user's own keys. */
  data(description: string): Key;
  /** A list of maps, each with these keys. */
  list(keys: Readonly<Record<string, Key>>, description: string): Key;
}

/** How a workflow is drawn. */
export interface PatternChart {
  /** Each end is the index of a link, or the point where the workflow starts or ends. */
  readonly edges: readonly {
    readonly from: number | "start";
    readonly to: number | "end";
    readonly type?: "next" | "transfer";
    readonly label?: string;
  }[];
  /** A few words to show beside its name. */
  readonly note?: string;
}

/** Where a pattern reports what is wrong with a workflow. */
export interface PatternChecker {
  /** Reports a mistake that stops a run. */
  error(path: KeyPath, message: string): void;
  /** Reports what is allowed, but is probably not meant. */
  warning(path: KeyPath, message: string): void;
  /** What a step names, where that exists. */
  find(step: Step): Definition | undefined;
}

/** A state, as XState's `createMachine` takes it. The machine's context has the State under `state`. */
export type StateConfig = Readonly<Record<string, unknown>>;

/** The states that a pattern decides. Troupe adds the final ones: `END`, and the one for a failure. */
export interface Statechart {
  /** The first state. */
  readonly initial: string;
  /** The states, by name. */
  readonly states: Readonly<Record<string, StateConfig>>;
  /** Plain data that the context holds at first, beside the State. */
  readonly context?: object;
}

/** A way out of a state. The first whose `when` holds, or that has none, is taken. */
export interface Branch<Result> {
  /** The next state. */
  readonly target: string;
  /** Gets what the state gave, and the State that it began with. */
  readonly when?: (result: Result, before: State) => boolean;
}

/** Makes the states of a pattern's machine. Whatever fails in one fails the workflow, unless it says otherwise. */
export interface MachineBuilder {
  /** The name of each link, in order. A step that is linked again gets a number. */
  readonly steps: readonly string[];
  /** A state that runs one step. With `onError`, a failure goes there with `vars.error` set. */
  run(step: string, next: string | readonly Branch<State>[], onError?: string): StateConfig;
  /**
   * A state that works something out and records it, so that a resumed run keeps to its route. The context then
   * has it under `decided`. A replay works a `pure` one out again, and compares.
   */
  decide<Result extends Json>(
    decision: (state: State) => Result | Promise<Result>,
    next: readonly Branch<Result>[],
    options?: { readonly pure?: boolean },
  ): StateConfig;
  /** A state that waits for a time or a signal, as the `wait` pattern does. */
  wait(until: Omit<WaitDefinition, "type" | "name">, next: string): StateConfig;
  /**
   * A state that runs steps at the same time, and ends the workflow once none is running. `plan` starts the first,
   * and returns the function that gives the State to end with. That is also asked while the run waits.
   */
  concurrently(plan: (state: State, jobs: Jobs) => () => State, description?: string): StateConfig;
}

/** Starts and stops the steps of a concurrent state. */
export interface Jobs {
  /** What the latest `decide` worked out. */
  readonly decided: Json;
  /** Starts a step. `onEnd` gets the State that it ends with, which has an `error` if it failed. Call it in `plan` or in an `onEnd`, with nothing awaited. */
  start(step: string, state: State, onEnd?: (end: State) => void): Job;
  /**
   * Stops the steps that are running.
   *
   * It takes back nothing, and calls no `onEnd`. An unsafe call that it cuts short may have acted.
   */
  stop(): void;
  /** A fresh conversation that opens with `content`, and keeps the variables. `label` gives the message its id. */
  conversation(label: string, state: State, content: Content): State;
  /** Calls a function of the user's, and records its result. */
  decide<Result extends Json>(
    label: string,
    decision: () => Result | Promise<Result>,
    onEnd: (result: Result | Error) => void,
  ): void;
  /** Puts the answer of steps that had conversations of their own into the workflow's, and adds up how they ended. */
  report(from: readonly State[], answer: Pick<State, "content" | "output">): State;
  /** Warns that a template used a variable that was never given. */
  onMissing(name: string): void;
  /** Promises that no step is ever started because another failed. A resume then retries every step that failed. */
  independent(): void;
}

/** A step that was started. */
export interface Job {
  /** The State that it ended with. Until then, the one that it has reached, whose status is `waiting`. */
  readonly state: State;
}
