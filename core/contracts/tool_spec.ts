import type { JsonObject } from "../util/json.ts";

/** A tool as a model is told of it. */
export interface ToolSpec {
  /** Any text: providers map it to a name that their API takes, and back. */
  readonly name: string;
  /** What it does, and when to use it. */
  readonly description: string;
  /** JSON Schema for its arguments. */
  readonly parameters: JsonObject;
  /** Set where the model's vendor runs the tool itself. */
  readonly hosted?: HostedTool;
}

/** A tool that the model's vendor runs inside a reply. Troupe never sees a call to it. */
export interface HostedTool {
  /** Which one. */
  readonly type: "web_search";
  /** Its entry under `tool_settings`. */
  readonly settings?: JsonObject;
}
