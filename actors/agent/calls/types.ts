import type { ToolCall } from "../../../core/data/message.ts";
import type { State } from "../../../core/data/state.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import type { JsonObject } from "../../../core/util/json.ts";
import type { Toolbox } from "./toolbox.ts";

/** One call, in its own scope. */
export interface Call {
  readonly prepared: Toolbox;
  readonly scope: Scope;
  /** As it was when the model asked. */
  readonly state: State;
  readonly call: ToolCall;
  /** Why it may not run, where that is known from the start. */
  readonly refusal?: string;
  /** Whether another tool makes it, and so gets its value. */
  readonly inner?: boolean;
  /** Set where a function makes it, which gets its value, or its failure as an error. */
  readonly throws?: true;
}

/** A call's arguments, as its tool gets them and as JSON. */
export interface Parsed {
  readonly value: unknown;
  readonly json: JsonObject;
}
