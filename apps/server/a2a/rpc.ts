// This folder loads the A2A SDK, so it is imported on first use.
import {
  A2AError,
  RequestMalformedError,
  TaskNotFoundError,
  toJsonRpcError,
  UnsupportedOperationError,
  VersionNotSupportedError,
} from "@a2a-js/sdk/errors";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import type { HttpError } from "../errors.ts";
import { EventStream, frame } from "../event_stream.ts";
import { A2A_VERSION, type A2aCall } from "./card.ts";
import { handlerOf } from "./handler.ts";

/** The refusals that A2A has a word for. Any other, such as 403 or 429, keeps its status as on every route. */
const ERRORS: Readonly<Record<number, new (message: string) => A2AError>> = {
  404: TaskNotFoundError,
  409: UnsupportedOperationError,
  422: RequestMalformedError,
};

/** Answers one JSON-RPC request. A stream starts only once nothing can refuse it. */
export async function answerRpc(
  call: A2aCall,
  body: Record<string, unknown>,
  version = "0.3",
): Promise<Response> {
  const failure = (error: unknown): object => ({
    jsonrpc: "2.0",
    id: body.id ?? null,
    error: toJsonRpcError(error),
  });
  if (version !== A2A_VERSION) {
    const message =
      `This server speaks only A2A ${A2A_VERSION}. Send the header "A2A-Version: ${A2A_VERSION}".`;
    return Response.json(failure(new VersionNotSupportedError(message)));
  }

  let refusal: HttpError | undefined;
  /** The SDK would send any error's own message. */
  function explain(cause: unknown): A2AError {
    if (cause instanceof A2AError) return cause;
    const error = call.host.explain(cause, call.caller);
    if (!ERRORS[error.status]) refusal = error;
    return new (ERRORS[error.status] ?? A2AError)(error.message);
  }

  const stream = new EventStream(call.request);
  const transport = new JsonRpcTransportHandler(handlerOf(call, stream.left, explain));
  const reply = await transport.handle(body, new ServerCallContext({ requestedVersion: version }));
  if (!(Symbol.asyncIterator in reply)) {
    if (refusal) throw refusal;
    return Response.json(reply);
  }
  try {
    stream.write(frame(undefined, (await reply.next()).value));
  } catch (cause) {
    const error = explain(cause);
    if (refusal) throw refusal;
    return Response.json(failure(error));
  }
  sendRest(reply, stream).then(
    () => stream.end(),
    (cause) => stream.end(frame("error", failure(explain(cause)))),
  );
  return stream.toResponse();
}

async function sendRest(replies: AsyncIterable<unknown>, stream: EventStream): Promise<void> {
  for await (const reply of replies) {
    stream.write(frame(undefined, reply));
    await stream.ready();
  }
}
