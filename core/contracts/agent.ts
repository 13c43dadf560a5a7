import type { Duration } from "../util/duration.ts";
import type { ModelSpec } from "./provider.ts";
import type { Schema } from "./schema.ts";
import type { Named, Step } from "./step.ts";

/** When an agent's older history is summarised. */
export interface ContextSettings {
  /** User turns before a summary. Default: 20. */
  readonly maxTurns?: number;
  /** The latest turns, which stay as they are. Default: 5. */
  readonly keepTurns?: number;
  /** Default: three quarters of the model's window, or 100,000 where that is unknown. */
  readonly maxTokens?: number;
}

/** An agent's long-term memory. */
export interface MemorySettings {
  /** Agents with the same namespace share memories. Default: the agent's name. */
  readonly namespace?: string;
  /** How many memories join the context. Default: 5. */
  readonly maxResults?: number;
}

/** Planning before the first reply. */
export interface PlanningSettings {
  /** The method. */
  readonly type: "tree_of_thought";
  /** Branches proposed at each level. Default: 3. */
  readonly breadth?: number;
  /** Levels. Default: 2. */
  readonly depth?: number;
  /** Default: the agent's model. */
  readonly model?: ModelSpec;
}

/** Where an agent lives that speaks A2A. */
export interface A2aSettings {
  /** The address of its card, or the one under which that is at `.well-known/agent-card.json`. */
  readonly url: string;
  /** Sent with each request, and to no other origin. */
  readonly headers?: Readonly<Record<string, string>>;
}

/** All of an agent but its tools. */
export interface AgentSettings extends Named {
  /** Marks an agent. */
  readonly type: "agent";
  /** Its job title, shown beside the description. */
  readonly role?: string;
  /** Lets the server's users run it: all of them, or those for whose `labels` this CEL condition holds. */
  readonly expose?: boolean | string;
  /** Those of its tools, servers or hand-offs whose arguments and results the server's users see. */
  readonly exposeTools?: readonly string[];
  /** A template. Default: `You are a helpful AI assistant.` */
  readonly systemPrompt?: string;
  /** Puts its name, its role and the run's start time before the prompt. */
  readonly identity?: boolean;
  /** Default: the team's model. */
  readonly model?: ModelSpec;
  /** Tried in order, once the model before has failed for good. */
  readonly fallback?: readonly ModelSpec[];
  /** Those of its tools or servers that wait for a person. */
  readonly approval?: readonly string[];
  /** After this long, an approval or a question that nobody has answered is denied. */
  readonly approvalTimeout?: Duration;
  /** Model replies in one execution. Default: 10. */
  readonly maxIterations?: number;
  /** An answer that is cut off, or an agent that runs out of iterations, still completes. */
  readonly allowIncomplete?: boolean;
  /** Agents and workflows, offered as the tools `handoff_to_<name>`. */
  readonly canCall?: readonly Step[];
  /** Agents and workflows that it can start as runs of their own, with the tools `start_<name>` and `wait_for_runs`. */
  readonly canSpawn?: readonly Step[];
  /** A run's variables must fit this before anything is spent. */
  readonly inputSchema?: Schema;
  /** Its message and variables may hold an outsider's words, as incoming email does. */
  readonly untrustedInput?: boolean;
  /** Offers the model `find_tools`, and then only the tools that it has found. */
  readonly toolSearch?: boolean;
  /** The answer is parsed as JSON and checked against this. */
  readonly outputSchema?: Schema;
  /** The variable that receives the answer. */
  readonly outputKey?: string;
  /** When its history is summarised. */
  readonly context?: ContextSettings;
  /** Folders of skills. */
  readonly skills?: readonly string[];
  /** Gives it long-term memory. */
  readonly memory?: boolean | MemorySettings;
  /** Files and folders for `search_knowledge`. */
  readonly knowledge?: readonly string[];
  /** Makes it plan first. */
  readonly planning?: PlanningSettings;
  /** Runs it through another framework. */
  readonly adapter?: string;
  /** Makes it an agent that lives elsewhere, with a model and tools of its own. Its text is untrusted. */
  readonly a2a?: A2aSettings;
}
