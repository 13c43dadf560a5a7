import type { z } from "zod";
import { toWire } from "../../mod.ts";
import type { Caller } from "./access/caller.ts";
import type { Access } from "./access/rules.ts";
import type { TeamHost } from "./team_host.ts";

/** A request, once it has been checked. */
export interface Call<Body, Query, Headers> {
  readonly host: TeamHost;
  readonly request: Request;
  readonly caller: Caller;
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
