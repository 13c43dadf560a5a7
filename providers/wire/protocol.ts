import type { ModelReply, ModelRequest, Provider, ReplyStream } from "../../core/contracts/provider.ts";
import { createMessage } from "../../core/data/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { asFailure, FumbledCallError } from "../failure.ts";
import { type EventReader, readEvents } from "./events.ts";
import { type Fields, stringify } from "./json.ts";

export type Ask = Provider["stream"];

/** What each protocol's module exports. */
export type Connect = (endpoint: Endpoint) => Ask | Promise<Ask>;

/** Posts a ready body, with its credentials. It rejects unless the status is a success. */
export type Send = (body: string, signal: AbortSignal) => Promise<Response>;

/** Builds one reply from a stream's events. */
export interface ReplyReader<Event> extends EventReader<Event> {
  /** Throws unless the reply is whole. */
  finish(): ModelReply;
}

const CORRECTION = "Your last tool call could not be parsed. Call the tool again, with valid JSON arguments.";

/** Sends a body, and feeds the reader until the stream ends. */
export async function exchange<Event>(
  { provider }: Endpoint,
  send: Send,
  body: Fields,
  reader: EventReader<Event>,
  stream: ReplyStream,
): Promise<void> {
  let response;
  try {
    response = await send(stringify(body), stream.signal);
  } catch (error) {
    stream.signal.throwIfAborted();
    throw asFailure(provider, error);
  }
  await readEvents(provider, response, reader, stream);
}

/** Joins a protocol's three parts: writing a request, sending it and reading the reply. */
export function asker<Event>(
  endpoint: Endpoint,
  write: (endpoint: Endpoint, request: ModelRequest) => Fields,
  send: Send,
  read: (request: ModelRequest, stream: ReplyStream) => ReplyReader<Event>,
): Ask {
  // The policy retries with the same request, by which it is known again here.
  const fumbled = new WeakSet<ModelRequest>();
  return async (request, stream) => {
    const reader = read(request, stream);
    try {
      const body = write(endpoint, fumbled.has(request) ? corrected(request) : request);
      await exchange(endpoint, send, body, reader, stream);
      return reader.finish();
    } catch (error) {
      if (error instanceof FumbledCallError) fumbled.add(request);
      throw error;
    }
  };
}

function corrected(request: ModelRequest): ModelRequest {
  return {
    ...request,
    messages: [...request.messages, createMessage({ role: "user", content: CORRECTION })],
  };
}
