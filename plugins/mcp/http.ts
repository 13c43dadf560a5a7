import {
  type FetchLike,
  isJSONRPCRequest,
  isJSONRPCResponse,
  type JSONRPCMessage,
  ProtocolErrorCode,
  type RequestId,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type TransportSendOptions,
} from "@modelcontextprotocol/client";
import { runtimeFetch } from "../../core/util/network.ts";
import { NO_REPLY } from "./failures.ts";

/** Streamable HTTP, where a request fails once its stream has ended for good. The SDK's would wait on. */
export class HttpTransport extends StreamableHTTPClientTransport {
  readonly #unanswered = new Set<RequestId | undefined>();

  // The client keeps this listener, and calls it before its own.
  override onmessage = (message: JSONRPCMessage): void => {
    if (isJSONRPCResponse(message)) this.#unanswered.delete(message.id);
  };

  override async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd) return await super.send(message, options);
    const { id } = message;
    const forget = (): boolean => this.#unanswered.delete(id);
    const error = { code: ProtocolErrorCode.InternalError, message: "its stream ended.", data: NO_REPLY };
    const onRequestStreamEnd = (): void => {
      if (forget()) this.onmessage({ jsonrpc: "2.0", id, error });
    };
    this.#unanswered.add(id);
    options?.requestSignal?.addEventListener("abort", forget);
    try {
      await super.send(message, { ...options, onRequestStreamEnd });
    } catch (cause) {
      forget();
      throw cause;
    }
  }
}

const responses = new WeakMap<ReadableStream, Response>();

/** On Deno, a signal no longer ends a body once its `Response` has been collected. So the body holds on to that. */
function keepAbortable(response: Response): Response {
  if (response.body) responses.set(response.body, response);
  return response;
}

/**
 * Deno's `fetch` sends a request again when its connection breaks, even a POST that has arrived. It cannot do that
 * with a body that is a stream, so a tool's call gets one.
 */
export const fetchOnce: FetchLike = (address, init = {}) => {
  const url = String(address);
  if (typeof init.body !== "string" || JSON.parse(init.body).method !== "tools/call") {
    return runtimeFetch(url, init).then(keepAbortable);
  }
  const body = new Blob([init.body]);
  const headers = new Headers(init.headers);
  headers.set("content-length", String(body.size));
  return runtimeFetch(url, { ...init, headers, body: body.stream(), duplex: "half" } as RequestInit).then(
    keepAbortable,
  );
};

/** For the SSE transport, whose own error for a refused POST has no status to tell the outcome by. */
export const fetchWithStatus: FetchLike = async (url, init) => {
  const response = await fetchOnce(url, init);
  const { status } = response;
  if (init?.method !== "POST" || status < 400 || status === 401) return response;
  throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, await response.text(), { status });
};
