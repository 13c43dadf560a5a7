// What tools, steps and undos have in common.
import type { Marks } from "../data/marks.ts";
import type { Labels } from "../data/state.ts";
import type { Json } from "../util/json.ts";

/** Anything at all, where no schema or type argument says more. */
// deno-lint-ignore no-explicit-any -- `unknown` would make every untyped program cast
export type Untyped = any;

/** How tools and steps say what they do to the world. Without either key, one is unsafe to repeat. */
export interface Safety {
  /** A second call with the same `idempotencyKey` does no harm, so it runs again unasked after a crash. */
  readonly idempotent?: boolean;
  /** It changes nothing outside. This implies `idempotent`. */
  readonly readOnly?: boolean;
}

/** How tools and steps say what their results may hold. */
export interface Origin {
  /** An outsider's words, as a web page or an email does. */
  readonly untrusted?: boolean;
  /** What must not leave. Default: true for a tool, and false for a step. */
  readonly private?: boolean;
}

/** Whom a run is for. */
export interface RunSubject {
  /** The run's user. */
  readonly userId: string | null;
  /** The run's labels. */
  readonly labels?: Labels;
  /** What the team's `deps` gave for this run. It is never recorded. */
  readonly deps?: Untyped;
}

/** A context whose `deps` have a known type. */
export type WithDeps<Context, Deps> = 0 extends 1 & Deps ? Context
  : Omit<Context, "deps" | "labels"> & { readonly deps: Deps; readonly labels: Labels };

/** What a function or a step gets besides the State. */
export interface StepContext extends RunSubject {
  /** Aborts on a cancel or a timeout. */
  readonly signal: AbortSignal;
  /** The same each time this visit or call is tried. Pass it to any API that takes one. */
  readonly idempotencyKey: string;
  /** The run's id. */
  readonly runId: string;
  /** Set where it threw `InputRequired`, and now runs again with the person's answer. */
  readonly answer?: { readonly value: Json; readonly state?: Json };
}

/** For what keeps text and gives it back later, as memory does. */
export interface Marking {
  /** Where the conversation's text has come from. */
  readonly marks?: Marks;
  /** Adds to that, for the text that it is about to give. `unknown` stands for all that can reach this agent. */
  mark?(marks: Marks | "unknown"): void;
}

/** What an `undo` gets besides the arguments or the State that `run` got. Its idempotency key is its own. */
export interface UndoContext extends StepContext {
  /** What `run` returned, as it was recorded. */
  readonly result: Untyped;
  /** What a tool gave to `saveForUndo`. */
  readonly saved?: Json;
}

/** Turns texts into vectors with the team's embedding model, within the run's limits and counted in its usage. */
export type Embed = (
  texts: readonly string[],
  purpose: "query" | "document",
  signal?: AbortSignal,
) => Promise<Float32Array[]>;

/** Tells the compiler what something takes and gives where a function workflow runs it. It is not there at run time. */
export interface Typed<Name, Input, Output> {
  /** Never set. */
  readonly "~run"?: { readonly name: Name; readonly input: Input; readonly output: Output };
}

/** Work that has a `once` gives `null` where another user did it, or the run that did is pruned. */
export type NullWith<Once> = unknown extends Once ? never : null;
