import { type Failure, type Troupe, TroupeError } from "../../mod.ts";
import { EventStream, frame } from "../server/event_stream.ts";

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
  request: Request | undefined,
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
    .catch((cause) => stream.write(frame(undefined, error(failureOf(troupe, cause)))))
    .finally(() => stream.end(end));
  const response = stream.toResponse();
  for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
  return response;
}

/** Of an error that is not ours, a client learns nothing. */
function failureOf(troupe: Troupe, cause: unknown): Failure {
  if (cause instanceof TroupeError) return { code: cause.code, message: troupe.redact(cause.message) };
  console.error(troupe.redact(cause instanceof Error && cause.stack || String(cause)));
  return { code: "internal", message: "The server met a fault of its own. Its log has the cause." };
}
