import type { z } from "zod";
import { toWire } from "../../mod.ts";
import type { Caller } from "./access/caller.ts";
import type { TeamHost } from "./team_host.ts";

/**
 * Who may use a route. An operator may use all of them. Those with a colon are about what the path names, and
 * give 404 to a caller who may not know of it.
 */
export type Access =
  /** No key or login is asked for. */
  | "public"
  /** Anyone who gets in. The route itself keeps to what is theirs. */
  | "user"
  | "operator"
  | "agent:operator"
  | "workflow:operator"
  /** The run's user, and those who approve for its labels. */
  | "run:reader"
  | "run:owner"
  | "run:operator"
  | "session:owner"
  | "session:operator";

/** Who asks, and of which team. */
export interface Visit {
  readonly host: TeamHost;
  readonly caller: Caller;
}

/** A request, once it has been checked. */
export interface Call<Body, Query, Headers> extends Visit {
  /** Where the server is mounted, and whether it asks for a key or a login. */
  readonly site: { readonly basePath: string; readonly isLocked: boolean };
  readonly request: Request;
  readonly params: Readonly<Record<string, string>>;
  readonly body: Body;
  readonly query: Query;
  readonly headers: Headers;
}

/** What a route answers when all is well. */
export interface Reply {
  /** Default: 200. */
  readonly status?: number;
  readonly description: string;
  /** The schema of a JSON body. */
  readonly json?: z.ZodType;
  /** The media type of any other body. */
  readonly type?: string;
}

/** One route. The same schemas check its requests and describe it in the OpenAPI document. */
export interface Route<Body = unknown, Query = unknown, Headers = unknown> {
  /** Its `operationId`, from which generated clients name their methods. */
  readonly id: string;
  readonly method: "get" | "post" | "delete";
  /** With parameters in braces. */
  readonly path: string;
  readonly summary: string;
  /** Who may use it. It is checked before the body is read. */
  readonly access: Access;
  readonly body?: z.ZodType<Body>;
  /** Whether a body that is empty, or is not JSON by its type, stands for an empty object. */
  readonly optionalBody?: boolean;
  /** Reads the body, where the usual limits do not fit it. */
  readonly readBody?: (request: Request) => Promise<unknown>;
  /** Whether it refuses in plain text, as a chat client shows a refusal's body to its user. */
  readonly refusesInText?: boolean;
  readonly query?: z.ZodType<Query> & z.ZodObject;
  readonly headers?: z.ZodType<Headers> & z.ZodObject;
  readonly reply: Reply;
  /** What else it may answer when all is well. */
  readonly otherReplies?: readonly Reply[];
  /** The statuses that it may refuse with, beside those that any route may. */
  readonly refusals?: readonly number[];
  handle(call: Call<Body, Query, Headers>): Response | Promise<Response>;
}

/** Gives `handle` the types of the route's schemas. */
export function route<Body, Query, Headers>(definition: Route<Body, Query, Headers>): Route {
  return definition;
}

/** A reply in JSON, with our own keys in snake_case. */
export function json(value: unknown, init?: ResponseInit): Response {
  return Response.json(toWire(value), init);
}
