import type { Tool } from "../../core/contracts/tool.ts";
import { ToolInvocationError } from "../../core/data/errors.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import { VERSION } from "../../core/util/version.ts";
import {
  CfWorkerJsonSchemaValidator,
  Client,
  ErrorCode,
  McpError,
  type Progress,
  type Result,
  ResultSchema,
  SseError,
  StreamableHTTPClientTransport,
  StreamableHTTPError,
  ToolListChangedNotificationSchema,
  type Transport,
} from "./sdk.ts";
import { fault, patienceOf, type Server, within } from "./server.ts";
import { ProcessTransport } from "./stdio.ts";
import { transportFor } from "./transports.ts";

export interface RequestOptions {
  readonly signal: AbortSignal;
  readonly onprogress?: (progress: Progress) => void;
}

/** The server no longer knows this session, as after a restart. */
export class SessionLost extends ToolInvocationError {}

const PING_MS = 3_000;
const FAREWELL_MS = 1_000;
/** The specification says 404 for an unknown session, and many servers say 400. */
const NO_SESSION = [400, 404];
const NOT_STREAMABLE = [400, 404, 405];

/** One life of a server process, or one session with a remote server. */
export class Connection {
  /** Resolves once the server has answered the handshake. */
  readonly ready: Promise<void>;
  /** Resolves once nothing is left of it. */
  readonly closed: Promise<void>;
  lost = false;
  /** Its tools, until it says that they have changed. */
  tools: Promise<readonly Tool[]> | undefined;
  readonly #server: Server;
  readonly #markClosed: () => void;
  #client!: Client;
  #transport: Transport | undefined;
  #inFlight = 0;
  /** A request went unanswered, so the server must show that it is alive before it gets another. */
  #doubted = false;
  #checking: Promise<void> | undefined;

  constructor(server: Server) {
    this.#server = server;
    ({ promise: this.closed, resolve: this.#markClosed } = Promise
      .withResolvers<void>());
    this.ready = within(patienceOf(server), this.#open()).catch((cause) => {
      const error = fault(
        server,
        server.settings.url ? "cannot be reached" : "did not start",
        this.#why(cause),
      );
      this.close();
      throw error;
    });
  }

  get hasTools(): boolean {
    return this.#client.getServerCapabilities()?.tools !== undefined;
  }

  /** The result is not checked here, as the SDK would refuse all of it for one bad part. */
  async request(method: string, params: Record<string, unknown>, options: RequestOptions): Promise<Result> {
    const { signal, onprogress } = options;
    // The SDK never takes its listener off a signal, and would later cancel a request that has ended.
    const own = new AbortController();
    const abort = (): void => {
      this.#doubted = true;
      own.abort(signal.reason);
    };
    signal.throwIfAborted();
    signal.addEventListener("abort", abort);
    this.#inFlight++;
    try {
      const settings = { signal: own.signal, onprogress, timeout: LONGEST_DELAY_MS };
      return await this.#client.request({ method, params }, ResultSchema, settings);
    } catch (cause) {
      signal.throwIfAborted();
      throw this.#explain(cause);
    } finally {
      this.#inFlight--;
      signal.removeEventListener("abort", abort);
    }
  }

  /** Resolves once `lost` can be trusted. */
  checked(): Promise<void> | undefined {
    return this.#doubted && !this.lost ? this.#check() : this.#checking;
  }

  close(): Promise<void> {
    if (!this.lost) {
      this.lost = true;
      this.#hangUp().catch(() => {}).then(this.#markClosed);
    }
    return this.closed;
  }

  async #open(): Promise<void> {
    const { url, transport } = this.#server.settings;
    try {
      await this.#connect(transport ?? (url ? "http" : "stdio"));
    } catch (error) {
      if (transport || this.lost || !hasStatus(error, NOT_STREAMABLE)) {
        throw error;
      }
      await this.#connect("sse").catch(() => Promise.reject(error));
    }
    this.#client.onclose = () => void this.close();
    // A broken stream fails no request by itself. An old SSE session cannot outlive its stream.
    if (url) {
      this.#client.onerror = (error) => void (error instanceof SseError ? this.close() : this.#check());
    }
  }

  async #connect(kind: "stdio" | "http" | "sse"): Promise<void> {
    await this.#transport?.close();
    if (this.lost) throw new Error("the Troupe has closed.");
    const jsonSchemaValidator = new CfWorkerJsonSchemaValidator();
    this.#client = new Client({ name: "troupe", version: VERSION }, { jsonSchemaValidator });
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => this.tools = undefined);
    this.#transport = transportFor(kind, this.#server);
    await this.#client.connect(this.#transport, { timeout: LONGEST_DELAY_MS });
  }

  #check(): Promise<void> {
    this.#doubted = false;
    return this.#checking ??= this.#client.ping({ timeout: PING_MS }).then(
      () => {},
      (error) => {
        // A silent server may only be busy with another run's call. Any other error of its own is an answer.
        const hung = error instanceof McpError &&
          error.code === ErrorCode.RequestTimeout && !this.#inFlight;
        if (hung || error instanceof TypeError || this.#forgot(error)) {
          this
            .close();
        }
      },
    ).finally(() => this.#checking = undefined);
  }

  async #hangUp(): Promise<void> {
    if (this.#transport instanceof StreamableHTTPClientTransport) {
      await within(FAREWELL_MS, this.#transport.terminateSession()).catch(() => {});
    }
    await this.#transport?.close();
  }

  #forgot(error: unknown): boolean {
    return this.#transport?.sessionId !== undefined &&
      hasStatus(error, NO_SESSION);
  }

  #explain(cause: unknown): Error {
    if (this.#forgot(cause)) {
      this.close();
      return new SessionLost(fault(this.#server, "has ended the session", cause).message, { cause });
    }
    if (!this.lost) return fault(this.#server, "failed", this.#why(cause));
    return fault(this.#server, "was lost during the request, whose outcome is unknown", this.#why(cause));
  }

  #why(cause: unknown): unknown {
    if (cause instanceof StreamableHTTPError) {
      return `HTTP ${cause.code}. ${cause.message}`;
    }
    return this.#transport instanceof ProcessTransport &&
        this.#transport.obituary || cause;
  }
}

function hasStatus(error: unknown, statuses: readonly number[]): boolean {
  return error instanceof StreamableHTTPError &&
    statuses.includes(error.code ?? 0);
}
