import type { RunEvent } from "../../core/data/events.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Json } from "../../core/util/json.ts";

/** A value of which any part may still be missing. */
export type DeepPartial<Value> = Json extends Value ? Value
  : Value extends readonly (infer Item)[] ? DeepPartial<Item>[]
  : Value extends object ? { [Key in keyof Value]?: DeepPartial<Value[Key]> }
  : Value extends string ? string
  : Value;

/** A run that is under way. Iterate it for its events, which one reader can do once. */
export interface Run<Output = Json, SoFar = DeepPartial<Output>> extends AsyncIterable<RunEvent> {
  /** The run's id. */
  readonly id: string;
  /** Resolves once the store has taken the run or the answer, and rejects as `result` does. */
  readonly accepted: Promise<void>;
  /**
   * Resolves when the run completes, fails, is cancelled or waits. It rejects only where nothing was run: on a
   * wrong config, an unknown run, a `conflict` or a divergence.
   */
  readonly result: Promise<RunResult<Output>>;
  /** The structured answer. It rejects unless the run completes. */
  output(): Promise<Output>;
  /** The structured answer as it streams, each time whole as far as it has come. The last is the checked one. */
  partials(): AsyncIterable<SoFar>;
  /** The answer. It rejects unless the run completes. */
  text(): Promise<string>;
  /** The text of every agent as it streams. It throws where text that it has given turns out to be void. */
  chunks(): AsyncIterable<string>;
  /** Aborts what is in flight, and ends the run as `cancelled`. */
  cancel(): void;
}
