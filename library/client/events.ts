import { createParser } from "eventsource-parser";
import type { RunEvent } from "../../core/data/events.ts";
import { fromWire } from "../../core/util/wire.ts";
import type { EventOptions } from "./api.ts";
import { OpenReplies } from "./open_replies.ts";
import { RequestError, route, type Transport, unreachable } from "./transport.ts";

/** The server sends a comment every 15 s, so a connection that is silent for this long is dead. */
const SILENCE_MS = 45_000;

/** A run's events over as many connections as it takes, with none lost or doubled. */
export async function* eventsOf(
  transport: Transport,
  runId: string,
  { after, follow = false, signal }: EventOptions,
  replies: OpenReplies = new OpenReplies(),
): AsyncGenerator<RunEvent> {
  const path = route`/runs/${runId}/events`;
  for (let failures = 0; !signal?.aborted;) {
    try {
      replies.reconnect();
      for await (const event of connection(transport, path, { after, follow, catchUp: true }, signal)) {
        failures = 0;
        after = event?.seq ?? after;
        if (event) yield* replies.unseen(event);
      }
      return;
    } catch (error) {
      if (!signal?.aborted) await transport.backOff(error, ++failures, signal);
    }
  }
}

/** The events of one connection, and undefined for each sign of life. It throws unless they came to their end. */
async function* connection(
  transport: Transport,
  path: string,
  query: object,
  signal: AbortSignal | undefined,
): AsyncGenerator<RunEvent | undefined> {
  const closing = new AbortController();
  const stopped = signal ? AbortSignal.any([signal, closing.signal]) : closing.signal;
  const frames: { event?: string; data: string }[] = [];
  let isWhole = false;
  const parser = createParser({
    onEvent: (frame) => frames.push(frame),
    onComment: (comment) => isWhole = comment === "end",
  });

  function unlessSilent<Value>(promise: Promise<Value>): Promise<Value> {
    const timer = setTimeout(() => closing.abort(), SILENCE_MS);
    return promise.finally(() => clearTimeout(timer));
  }

  try {
    const response = await unlessSilent(transport.open("GET", path, { query, signal: stopped }));
    const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
    while (!isWhole) {
      const { value } = await unlessSilent(reader.read()).catch(unreachable);
      parser.feed(value ?? unreachable("The stream ended before its run did."));
      if (!frames.length) yield;
      for (const { event, data } of frames.splice(0)) {
        if (event === "error") throw failureIn(JSON.parse(data));
        yield fromWire(JSON.parse(data)) as RunEvent;
      }
    }
    // A connection that is read to its end can be used again.
    await unlessSilent(reader.read()).catch(() => {});
  } finally {
    closing.abort();
  }
}

function failureIn({ detail, code }: { detail: string; code: string }): RequestError {
  const isPassing = ["store_failed", "unavailable", "cancelled"].includes(code);
  return new RequestError(detail, { status: isPassing ? 503 : 500, code });
}
