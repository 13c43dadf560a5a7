import {
  type Client,
  CLIENT_CAPABILITIES_META_KEY,
  InsufficientScopeError,
  type McpSubscription,
  type Progress,
  type Result,
  SdkError,
  SdkErrorCode,
  type ServerCapabilities,
  SseError,
  type Tool as ListedTool,
  type Transport,
} from "@modelcontextprotocol/client";
import { z } from "zod";
import { OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import { ToolError } from "../../core/data/errors.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import { isAnswer, reasonOf, SessionLost, statusOf, wasNotTaken } from "./failures.ts";
import { firstRoute, handshake, nextRoute, type Route } from "./handshake.ts";
import { HttpTransport } from "./http.ts";
import type { Tokens } from "./oauth/tokens.ts";
import { fault, patienceOf, type Server, within } from "./server.ts";
import { ProcessTransport } from "./stdio.ts";
import { transportFor } from "./transports.ts";

export type Params = Record<string, unknown>;

export interface RequestOptions {
  readonly signal: AbortSignal;
  readonly onprogress?: (progress: Progress) => void;
  /** The tool that a `tools/call` is for. */
  readonly tool?: ListedTool;
  /** The request may do harm if it is made twice. */
  readonly unsafe?: boolean;
}

const PING_MS = 3_000;
const FAREWELL_MS = 1_000;
/** The specification says 404 for an unknown session, and many servers say 400. */
const NO_SESSION = [400, 404];
/** Only modern servers are told this: a legacy one keeps its call open while it asks, which no wait survives. */
const CAN_ASK = { [CLIENT_CAPABILITIES_META_KEY]: { elicitation: { form: {}, url: {} } } };
/** The SDK's own schemas would refuse a whole result for one bad part. */
const ANY_RESULT = z.looseObject({});

/** One life of a server process, or one session with a remote server. */
export class Connection {
  /** Resolves once the server has answered the handshake. */
  readonly ready: Promise<void>;
  /** Resolves once nothing is left of it. */
  readonly closed: Promise<void>;
  lost = false;
  /** Called when the server says that its tools or resources have changed. */
  onchange?: () => void;
  readonly #server: Server;
  readonly #tokens: Tokens;
  readonly #markClosed: () => void;
  #client!: Client;
  #transport: Transport | undefined;
  #subscription: McpSubscription | undefined;
  #inFlight = 0;
  /** A request went unanswered, so the server must show that it is alive before it gets another. */
  #doubted = false;
  #checking: Promise<void> | undefined;

  constructor(server: Server, tokens: Tokens) {
    this.#server = server;
    this.#tokens = tokens;
    ({ promise: this.closed, resolve: this.#markClosed } = Promise.withResolvers<void>());
    this.ready = within(patienceOf(server), this.#open(firstRoute(server))).catch(async (cause) => {
      const reason = this.#why(cause);
      this.close();
      throw fault(server, server.settings.url ? "cannot be reached" : "did not start", await reason);
    });
  }

  get capabilities(): ServerCapabilities {
    return this.#client.getServerCapabilities() ?? {};
  }

  get instructions(): string | undefined {
    return this.#client.getInstructions()?.trim() || undefined;
  }

  get #isModern(): boolean {
    return this.#client.getProtocolEra() === "modern";
  }

  /** Sends a request once. It throws `OutcomeUnknownError` where that may have arrived, and no reply came. */
  async request(method: string, params: Params, options: RequestOptions): Promise<Result> {
    const { signal, onprogress, tool } = options;
    signal.throwIfAborted();
    if (this.lost) throw fault(this.#server, "was lost before the request", "it was not sent.", SessionLost);
    if (!this.#isModern && (params.inputResponses || params.requestState)) {
      throw fault(
        this.#server,
        "cannot take the answer",
        'it spoke a legacy revision. Set "protocol: modern".',
      );
    }
    const sent = this.#isModern ? { ...params, _meta: CAN_ASK } : params;
    const settings = { signal, onprogress, timeout: LONGEST_DELAY_MS, allowInputRequired: true };
    this.#inFlight++;
    try {
      if (!tool || !this.#isModern) {
        return await this.#client.request({ method, params: sent }, ANY_RESULT, settings);
      }
      // `callTool` copies arguments into the headers that the schema names. Given the schema, it never resends.
      const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema };
      return await this.#client.callTool({ ...sent, name: tool.name }, { ...settings, toolDefinition });
    } catch (cause) {
      if (!signal.aborted) throw await this.#explain(cause);
      this.#doubted = true;
      throw fault(
        this.#server,
        "had not replied, so the outcome is unknown",
        signal.reason,
        OutcomeUnknownError,
      );
    } finally {
      this.#inFlight--;
    }
  }

  /** Asks to hear of changes, which a legacy server sends unasked. A server that refuses is still usable. */
  async subscribe(): Promise<void> {
    const toolsListChanged = this.capabilities.tools?.listChanged;
    const resourcesListChanged = this.capabilities.resources?.listChanged;
    if (!this.#isModern || this.#subscription || !(toolsListChanged || resourcesListChanged)) return;
    this.#subscription = await this.#client
      .listen({ toolsListChanged, resourcesListChanged }, { timeout: PING_MS }).catch(() => undefined);
    this.#subscription?.closed.then(() => this.#subscription = undefined);
  }

  /** Resolves once `lost` can be trusted. A request that is `unsafe` gets one try, so its session is tested first. */
  checked(unsafe = false): Promise<void> | undefined {
    const testsSession = unsafe && this.#client && this.#transport?.sessionId !== undefined;
    return (this.#doubted || testsSession) && !this.lost ? this.#check() : this.#checking;
  }

  close(): Promise<void> {
    if (!this.lost) {
      this.lost = true;
      this.#hangUp().catch(() => {}).then(this.#markClosed);
    }
    return this.closed;
  }

  async #open(route: Route): Promise<void> {
    await this.#transport?.close();
    if (this.lost) throw new Error("the Troupe has closed.");
    this.#transport = transportFor(route.transport, this.#server, this.#tokens);
    try {
      this.#client = await handshake(this.#server, route, this.#transport);
    } catch (error) {
      const next = !this.lost && nextRoute(this.#server, route, error);
      if (!next) throw error;
      // That a server does not speak SSE either says less than its first refusal.
      return await this.#open(next).catch((later) =>
        Promise.reject(later instanceof SseError ? error : later)
      );
    }
    this.#client.setNotificationHandler("notifications/tools/list_changed", () => this.onchange?.());
    this.#client.setNotificationHandler("notifications/resources/list_changed", () => this.onchange?.());
    this.#client.onclose = () => void this.close();
    if (route.transport === "stdio") return;
    // A session on SSE cannot outlive its stream.
    this.#client.onerror = (error) => void (error instanceof SseError ? this.close() : this.#check());
  }

  #check(): Promise<void> {
    this.#doubted = false;
    const options = { timeout: PING_MS };
    return this.#checking ??= (this.#isModern ? this.#client.discover(options) : this.#client.ping(options))
      .then(
        () => {},
        (error) => {
          // A silent server may only be busy with another run's call. Any other error of its own is an answer.
          const hung = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout &&
            !this.#inFlight;
          if (hung || error instanceof TypeError || this.#forgot(error)) this.close();
        },
      ).finally(() => this.#checking = undefined);
  }

  async #hangUp(): Promise<void> {
    if (this.#transport instanceof HttpTransport) {
      await within(FAREWELL_MS, this.#transport.terminateSession()).catch(() => {});
    }
    await this.#transport?.close();
  }

  #forgot(error: unknown): boolean {
    return this.#transport?.sessionId !== undefined && NO_SESSION.includes(statusOf(error));
  }

  async #explain(cause: unknown): Promise<Error> {
    if (this.#forgot(cause)) {
      this.close();
      return fault(this.#server, "has ended the session", cause, SessionLost);
    }
    const reason = await this.#why(cause);
    if (isAnswer(cause)) return fault(this.#server, "failed", reason, ToolError);
    if (wasNotTaken(cause)) return fault(this.#server, "failed", reason);
    return fault(
      this.#server,
      "was lost during the request, whose outcome is unknown",
      reason,
      OutcomeUnknownError,
    );
  }

  async #why(cause: unknown): Promise<unknown> {
    if (cause instanceof InsufficientScopeError) return await this.#tokens.lack(cause.requiredScope);

    return this.#transport instanceof ProcessTransport && this.#transport.obituary || reasonOf(cause);
  }
}
