import { type Troupe, TroupeError } from "../../mod.ts";
import { inPlainWords } from "../view/failures.ts";
import { HttpError } from "../server/errors.ts";
import { EventStream, frame } from "../server/event_stream.ts";
import { type Audience, refusalFor } from "../view/mod.ts";
import type { Failure } from "./errors.ts";
import type { StreamOptions } from "./follow.ts";

/** How one protocol is sent. */
export interface Framing {
  readonly headers?: Readonly<Record<string, string>>;
  /** The last words of every stream. */
  readonly end?: string;
  /** The frame that tells of a failure. */
  error(failure: Failure): object;
}

/** Sends frames as server-sent events, as fast as the client reads. `frames` is told when the client has left. */
export function respond(
  troupe: Troupe,
  { request, audience = "user" }: StreamOptions,
  { headers = {}, end, error }: Framing,
  frames: (left: AbortSignal) => AsyncIterable<object>,
): Response {
  const stream = new EventStream(request ?? { method: "GET", signal: new AbortController().signal });

  async function send(): Promise<void> {
    for await (const each of frames(stream.left)) {
      if (stream.left.aborted) return;
      stream.write(frame(undefined, each));
      await stream.ready();
    }
  }

  send()
    .catch((cause) => stream.write(frame(undefined, error(failureOf(troupe, audience, cause)))))
    .finally(() => stream.end(end));
  const response = stream.toResponse();
  for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
  return response;
}

/** The log gets what a client is not told. */
function failureOf(troupe: Troupe, audience: Audience, cause: unknown): Failure {
  if (cause instanceof HttpError) return cause;
  const told = cause instanceof TroupeError
    ? refusalFor(audience, cause)
    : inPlainWords({ code: "internal", message: "" });
  if (told !== cause) console.error(troupe.redact(cause instanceof Error && cause.stack || String(cause)));
  return { code: told.code, message: troupe.redact(told.message) };
}
