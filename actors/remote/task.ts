import type { Part } from "../../core/data/message.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";

/** A task on another server, as far as Troupe has followed it. */
export interface RemoteTask {
  /** Unset where the agent has answered with no task. */
  readonly id?: string;
  readonly contextId?: string;
  /** `held` is where it waits for someone other than us. */
  readonly state: "working" | "held" | "asking" | "completed" | "failed";
  /** Its answer so far, its question, or why it failed. */
  readonly text: string;
  /** The data that it has answered with. */
  readonly data?: Json;
  /** Tells this question from the next. */
  readonly statusId?: string;
  /** Why the server did not take the last answer. */
  readonly refusal?: string;
  /** Where the server is a Troupe, what it says of the wait that it asks about. */
  readonly wait?: RemoteWait;
}

export interface RemoteWait {
  readonly id: string;
  readonly kind: string;
  readonly tool: string;
  readonly arguments: JsonObject;
  readonly choices?: string[];
  readonly of?: string;
}

/** A message for the other agent. */
export interface Outgoing {
  readonly parts: readonly (Part | { readonly type: "data"; readonly data: Json })[];
  readonly taskId?: string;
  readonly contextId?: string;
  readonly waitId?: string;
}
