import type { RunResult, RunStatus } from "../../core/data/result.ts";
import type { Json, JsonInput, JsonObject } from "../../core/util/json.ts";
import type { StartOptions } from "../../library/api/options.ts";

/** How one path ended. */
export interface PathEnd {
  /** The tools, steps and undos that took effect, in order. An undo is `undo NAME`. Read-only ones are left out. */
  readonly done: readonly string[];
  /** The tools among those, with their arguments. */
  readonly calls: readonly { readonly tool: string; readonly args: JsonObject }[];
  /** The run's result. */
  readonly result: RunResult;
}

/** What to explore, and how far. */
export interface ExploreOptions extends Pick<StartOptions, "variables" | "user" | "labels"> {
  /** What must hold at the end of every path. It fails by returning false, or by throwing. */
  invariant(end: PathEnd): boolean | void | Promise<boolean | void>;
  /** The run's message. */
  readonly message?: string;
  /** The calls that a model may make, each as a tool's name and its arguments. */
  readonly calls?: readonly (readonly [name: string, args?: JsonInput])[];
  /** What a model may answer, and a person where a question offers no choices. Default: "Done." */
  readonly answers?: readonly (Json | JsonInput)[];
  /** What a tool or a step may return, by its name. Default: nothing. */
  readonly tools?: Readonly<Record<string, readonly unknown[]>>;
  /** The payloads that a signal may come with, by its name. One that is not listed never comes. */
  readonly signals?: Readonly<Record<string, readonly (Json | JsonInput)[]>>;
  /** The tools and steps that really run, such as pure functions. They never fail, and are not in `done`. */
  readonly allow?: readonly string[];
  /** The most calls that models make on one path. Default: 3. */
  readonly maxCalls?: number;
  /** The most failures, timeouts and crashes on one path. Default: 2. */
  readonly maxFaults?: number;
  /** The most paths to try. Default: 10,000. */
  readonly maxPaths?: number;
}

/** What an exploration found. */
export interface Exploration {
  /** How many paths it tried. */
  readonly paths: number;
  /** Whether those were all the paths within `maxCalls` and `maxFaults`. */
  readonly complete: boolean;
  /** How many of them ended with each status. */
  readonly endings: Readonly<Partial<Record<RunStatus, number>>>;
  /** The shortest of them on which the invariant failed. */
  readonly failure?: {
    /** What happened, one line for each thing, and then how the invariant failed. */
    readonly trace: string;
    /** Its run, for `troupe.replay` or `troupe.runs.import`. */
    readonly export: string;
  };
}
