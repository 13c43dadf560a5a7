import type { SessionPage, SessionQuery, SessionRecord } from "../../core/contracts/store.ts";
import type { Message } from "../../core/data/message.ts";
import type { Step } from "../../core/team/definition.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { DriveOptions } from "./options.ts";
import type { Run } from "./run.ts";
import type { UserFilter } from "./user_filter.ts";

/** A tool call that an agent made in a session. */
export interface SessionAction {
  /** In ISO 8601. */
  readonly time: string;
  /** Who made it. */
  readonly agent: string | null;
  /** The tool's name. */
  readonly tool: string;
  /** What it was called with. */
  readonly arguments: JsonObject;
}

/** A stored conversation. */
export interface Session extends SessionRecord {
  /** An estimate of the summary and the messages, which the next run starts from. */
  readonly contextTokens: number;
  /** Every message, summarised or not. */
  readonly transcript: readonly Message[];
  /** Every tool call, oldest first. */
  readonly actions: readonly SessionAction[];
  /** The agent's latest stated line of reasoning. */
  readonly hypothesis: string | null;
}

/** Whose session is meant. */
export interface SessionOptions {
  /** Runs with no user have sessions of their own. */
  readonly user?: string;
  /**
   * The labels of its runs, of which `tenant` is part of who the user is. Labels without it, such as `{}`, mean no
   * tenant. Where they are left out, the session of a user whom only one tenant has is found too.
   */
  readonly labels?: Readonly<Record<string, string>>;
}

/** The sessions in the store. An unknown id is the error `not_found`. */
export interface Sessions {
  /** One session. */
  get(id: string, options?: SessionOptions): Promise<Session>;
  /** A page of sessions, the last updated first. With `labels`, only those of their tenant, or of none. */
  list(
    query?: Omit<SessionQuery, "userId" | "tenant"> & UserFilter & Pick<SessionOptions, "labels">,
  ): Promise<SessionPage>;
  /** Removes a session. One that has a run under way is a `conflict`. */
  delete(id: string, options?: SessionOptions): Promise<void>;
  /** Has an agent summarise all but the latest turn now. That is a run like any other. */
  compact(id: string, agent: Step, options?: SessionOptions & DriveOptions): Run;
}
