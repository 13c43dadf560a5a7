import type { Typed, Untyped } from "../../core/contracts/action.ts";
import type { CodeWorkflow, RunInputOf } from "../../core/contracts/code.ts";
import type { RunQuery } from "../../core/contracts/store.ts";
import type { Content } from "../../core/data/message.ts";
import type { AnswerInit, RunResult } from "../../core/data/result.ts";
import type { Limits } from "../../core/team/rules.ts";
import type { JsonInput } from "../../core/util/json.ts";
import type { OutputOf } from "../api/inference.ts";
import type { DriveOptions, PublishOptions, SendOptions, Sent, StartOptions } from "../api/options.ts";
import type { Run } from "../api/run.ts";
import type { FollowOptions, RunInfo, Runs } from "../api/runs.ts";
import type { Sessions } from "../api/sessions.ts";

/** Where the server is, and how to get in. */
export interface ClientOptions {
  /** The server's address, with its base path. In a browser it may be relative. */
  readonly url: string | URL;
  /** The server's key, which makes the caller an operator. Keep it out of your users' browsers. */
  readonly apiKey?: string;
  /** Sent with each request, such as a user's login. A function is called anew for each. */
  readonly headers?: HeaderValues | (() => HeaderValues | Promise<HeaderValues>);
  /** How often in a row a request or a stream is tried again. Default: 8, which takes about 20 s. */
  readonly retries?: number;
  /** Stands in for the global `fetch`. */
  readonly fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

/** Headers by name. */
export type HeaderValues = Readonly<Record<string, string>>;

/** The methods that the server's routes take. */
export type Method = "GET" | "POST" | "DELETE";

/** What `client.request` takes. Keys are in camelCase, and are sent in snake_case. */
export interface RequestOptions {
  /** The query. A list repeats its key, and null or undefined leaves it out. */
  readonly query?: object;
  /** The body, which is sent as JSON. */
  readonly body?: object;
  /** For a POST. Default: a random one, which its retries share. */
  readonly idempotencyKey?: string;
  /** Gives the request up. */
  readonly signal?: AbortSignal;
}

/** What every verb that gives a run takes. */
export interface CallOptions extends Pick<DriveOptions, "signal" | "onEvent"> {
  /** Calls that have the same key count once. Default: a random one, which the call's own retries share. */
  readonly idempotencyKey?: string;
}

/** What a new run starts from, besides its message and its variables. Only an operator may set `user` and `labels`. */
export interface RemoteStartOptions
  extends
    Pick<StartOptions, "session" | "user" | "labels" | "attachments">,
    Pick<CallOptions, "idempotencyKey"> {
  /** Only an operator can raise the team's limit. */
  readonly limits?: Pick<Limits, "maxSteps">;
  /** Workers take runs of a higher priority first. Only an operator can set it. */
  readonly priority?: number;
}

/** The agents and workflows among the members of a module or an object. */
export type RunnableIn<Team> = Extract<Team[keyof Team], { readonly definition: unknown } | CodeWorkflow>;

/** The name of an agent or a workflow, as far as its type says. */
export type NameOf<Given> = Given extends Typed<infer Name extends string, unknown, unknown> ? Name : string;

/** The names that a client may run. Without a team's type, any. */
export type NameIn<Team> = unknown extends Team ? string : NameOf<RunnableIn<Team>>;

/** The agent or the workflow that has a name. */
export type MemberOf<Team, Name> = unknown extends Team ? string
  : Extract<RunnableIn<Team>, Typed<Name, unknown, unknown>> extends infer Found
    ? [Found] extends [never] ? string : Found
  : never;

/** The variables that an agent or a workflow takes. */
export type VariablesOf<Given> = "~variables" extends keyof Given ? NonNullable<Given["~variables"]>
  : RunInputOf<Given> extends infer Input
    ? 0 extends 1 & Input ? JsonInput : [Content] extends [Input] ? JsonInput : Input
  : never;

/** A message and options. Both may be left out, unless some variable is required. */
export type StartArguments<Variables, Options> = Record<never, never> extends Variables
  ? [message?: Content, options?: Options & { readonly variables?: Variables }]
  : [message: Content, options: Options & { readonly variables: Variables }];

/** How to read a run's events. */
export type EventOptions = Omit<FollowOptions, "catchUp">;

/** The runs that the caller may read. */
export interface RemoteRuns extends Pick<Runs, "get" | "request" | "stepInputs" | "export" | "delete"> {
  /** A page of runs, newest first. */
  list(
    query?:
      & Pick<
        RunQuery,
        "status" | "name" | "labels" | "session" | "idPrefix" | "since" | "until" | "after" | "limit"
      >
      & { readonly user?: string },
  ): Promise<RunInfo[]>;
  /** A run's recorded events, and with `follow` its live ones too. They go on after a dropped connection. */
  events(runId: string, options?: EventOptions): ReturnType<Runs["events"]>;
}

/** The sessions that the caller may read. */
export interface RemoteSessions extends Pick<Sessions, "get" | "delete"> {
  /** A page of sessions, the last updated first. */
  list(
    query?: { readonly user?: string; readonly limit?: number; readonly after?: string },
  ): ReturnType<Sessions["list"]>;
}

/** A Troupe server, with the library's verbs. `Team` is the type of a module or an object that holds its runnables. */
export interface Client<Team = unknown> {
  /** Runs an agent or a workflow in the server's background, and follows it. Its `id` is set once it is `accepted`. */
  run<const Name extends NameIn<Team>>(
    name: Name,
    ...given: StartArguments<VariablesOf<MemberOf<Team, Name>>, RemoteStartOptions & CallOptions>
  ): Run<OutputOf<MemberOf<Team, Name>>>;
  /** Answers a wait, and follows the run on. */
  answer(runId: string, answer: AnswerInit, options?: CallOptions): Run;
  /** Sends a signal, and follows the run on. `id` names the wait, where several wait for that name. */
  signal(
    runId: string,
    name: string,
    payload?: unknown,
    options?: CallOptions & { readonly id?: string },
  ): Run;
  /** Has a run that failed, was cancelled or was interrupted carried on. */
  resume(runId: string, options?: CallOptions & Pick<DriveOptions, "limits">): Run;
  /** Has what a run that has ended did taken back. */
  undo(runId: string, options?: CallOptions): Run;
  /** Starts a run that keeps another's outcomes up to the event whose `seq` is `at`. */
  fork(runId: string, options: CallOptions & { readonly at: number }): Run;
  /** Ends every wait for a signal of this name and key. */
  publish(
    name: string,
    key: string,
    payload?: unknown,
    options?: PublishOptions,
  ): Promise<{ runIds: string[] }>;
  /** Gives a run a message, which goes before its agent's next reply. */
  send(runId: string, message: string, options?: SendOptions): Promise<Sent>;
  /** Cancels a run, and resolves once it has ended. */
  cancel(runId: string): Promise<RunResult>;
  /** Runs that this client does not follow. */
  readonly queue: {
    /** Starts a run, and resolves to its id. */
    submit<const Name extends NameIn<Team>>(
      name: Name,
      ...given: StartArguments<VariablesOf<MemberOf<Team, Name>>, RemoteStartOptions>
    ): Promise<string>;
  };
  /** The stored runs. */
  readonly runs: RemoteRuns;
  /** The stored conversations. */
  readonly sessions: RemoteSessions;
  /** Calls any route. A reply in JSON comes with its keys in camelCase, any other as text, and a 204 as undefined. */
  request<Reply = Untyped>(method: Method, path: string, options?: RequestOptions): Promise<Reply>;
}
