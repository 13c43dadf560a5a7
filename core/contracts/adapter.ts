import type { Message } from "../data/message.ts";
import type { TokenUsage } from "../data/result.ts";
import type { AgentDefinition } from "../team/definition.ts";
import type { JsonObject } from "../util/json.ts";
import type { ModelSettings } from "./provider.ts";
import type { ToolSpec } from "./tool.ts";

/** One of the agent's tools, for another framework to call. */
export interface AdapterTool extends ToolSpec {
  /** Validates, runs and reports the call. A failure comes back as text for the model, and is not thrown. */
  call(args: JsonObject): Promise<string>;
}

/** One execution of an agent. */
export interface AdapterTask {
  /** The agent. */
  readonly agent: AgentDefinition;
  /** Its system prompt, filled in. */
  readonly system: string;
  /** The conversation as this agent sees it. The last turn is the user's. */
  readonly messages: readonly Message[];
  /** Its model, where it has one. */
  readonly model?: { readonly provider: string; readonly name: string; readonly settings: ModelSettings };
  /** Its tools. */
  readonly tools: readonly AdapterTool[];
  /** Aborts when the run is cancelled. */
  readonly signal: AbortSignal;
  /** Streams a piece of the answer. */
  text(piece: string): void;
}

/** What another framework's agent answered. */
export interface AdapterReply {
  /** The answer. */
  readonly text: string;
  /** The tokens of each model reply that it took. */
  readonly usage?: readonly TokenUsage[];
}

/** Runs agents through another framework. Each execution is recorded as one effect. */
export interface Adapter {
  /** What an agent's `adapter` names, in any case. */
  readonly name: string;
  /** Its agents act only through the task's `tools`, or do no harm twice. One that is interrupted then starts over. */
  readonly idempotent?: boolean;
  /** Builds the other framework's agent, and runs it to its answer. */
  run(task: AdapterTask): Promise<AdapterReply>;
}
