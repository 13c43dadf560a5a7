import { InsufficientScopeError, ProtocolError, SdkError, SdkHttpError } from "@modelcontextprotocol/client";
import { messageOf, NotDoneError } from "../../core/data/errors.ts";

/** The server did not take the request, as it does not know the session. */
export class SessionLost extends NotDoneError {}

/** The server did not take the request, as there is no token that it accepts. */
export class NotAuthorized extends Error {}

/** The `data` of the error that stands in for a reply whose stream ended without one. */
export const NO_REPLY: unique symbol = Symbol("no reply");

/** What proxies such as mcp-remote answer when the server behind them did not. */
const PROXY_TIMEOUT = -32001;
const TIMEOUT_STATUSES = [408, 499];
/** How Node, Bun and Deno say that no connection was made. Deno gives no code. */
const NO_CONNECTION_CODES = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT|ConnectionRefused)$/;
const NO_CONNECTION_TEXT = "client error (Connect)";

/** The HTTP status behind an error, or 0. */
export function statusOf(error: unknown): number {
  return error instanceof SdkHttpError ? error.status : 0;
}

/** What the server or the network said, without the SDK's words around it. */
export function reasonOf(error: unknown): unknown {
  if (error instanceof SdkHttpError) return `HTTP ${error.status}. ${error.data.text ?? error.message}`;
  return error instanceof SdkError && error.cause instanceof TypeError ? error.cause : error;
}

/** Whether the error is the server's own answer to a request. */
export function isAnswer(error: unknown): boolean {
  return error instanceof ProtocolError && error.data !== NO_REPLY && error.code !== PROXY_TIMEOUT;
}

/** Whether the error shows that a request never arrived, or was turned away. */
export function wasNotTaken(error: unknown): boolean {
  if (error instanceof NotAuthorized || error instanceof InsufficientScopeError) return true;
  const status = statusOf(error);
  if (status) return status >= 400 && status < 500 && !TIMEOUT_STATUSES.includes(status);
  const cause = Object(error).cause ?? error;
  return NO_CONNECTION_CODES.test(Object(cause).code) ||
    (error instanceof TypeError && messageOf(cause).includes(NO_CONNECTION_TEXT));
}
