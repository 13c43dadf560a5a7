// This file loads the A2A SDK, so it is imported on first use.
import { AGENT_CARD_PATH, SendMessageRequest } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { A2AError } from "@a2a-js/sdk/errors";
import type { A2aSettings } from "../../core/contracts/agent.ts";
import { OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import { messageOf, NotDoneError, TroupeError } from "../../core/data/errors.ts";
import { runtimeFetch } from "../../core/util/network.ts";
import { readReply, readTask, updated } from "./reading.ts";
import type { Outgoing, RemoteTask } from "./task.ts";

const MOST_BYTES = 20 * 1024 * 1024;
const REPLY_TIMEOUT_MS = 30_000;
/** A stream may have died with no sign, so the task is read anew this often. */
const STREAM_LIFE_MS = 60_000;
/** The errors with which a server says that it has done nothing. */
const REFUSALS =
  /^(JsonRpc|Rest)?(TaskNotFound|UnsupportedOperation|ContentTypeNotSupported|VersionNotSupported|ExtensionSupportRequired|RequestMalformed)Error$/;

/** An agent on another server. What it throws as a `NotDoneError` has not reached that agent. */
export class Connection {
  readonly #name: string;
  readonly #client: Client;
  readonly #streams: boolean;

  static async open(name: string, settings: A2aSettings, signal: AbortSignal): Promise<Connection> {
    const fetchImpl = fetchFor(name, settings);
    const cardResolver = new DefaultAgentCardResolver({
      fetchImpl: (url, init) => fetchImpl(url, { ...init, signal: within(REPLY_TIMEOUT_MS, signal) }),
    });
    const transports = [new JsonRpcTransportFactory({ fetchImpl }), new RestTransportFactory({ fetchImpl })];
    const address = new URL(settings.url);
    if (!address.pathname.endsWith(".json")) {
      address.pathname = address.pathname.replace(/\/*$/, `/${AGENT_CARD_PATH}`);
    }
    const card = await cardResolver.resolve(address.href, "").catch((cause) => {
      throw cause instanceof NotDoneError
        ? cause
        : unavailable(name, `Its card cannot be read: ${messageOf(cause)}`);
    });
    const client = await new ClientFactory({ transports, cardResolver }).createFromAgentCard(card).catch(
      () => {
        throw refused(name, "Its card offers A2A 1.0 neither over JSON-RPC nor over HTTP+JSON.");
      },
    );
    return new Connection(name, client, card.capabilities?.streaming === true);
  }

  private constructor(name: string, client: Client, streams: boolean) {
    this.#name = name;
    this.#client = client;
    this.#streams = streams;
  }

  /** Resolves as soon as the server has taken the message. */
  async send(
    { parts, taskId, contextId, waitId }: Outgoing,
    messageId: string,
    signal: AbortSignal,
  ): Promise<RemoteTask> {
    const metadata = waitId && { wait_id: waitId };
    const message = {
      messageId,
      role: "ROLE_USER",
      parts: parts.map(toWirePart),
      taskId,
      contextId,
      metadata,
    };
    const request = SendMessageRequest.fromJSON({ message, configuration: { returnImmediately: true } });
    try {
      return readReply(await this.#client.sendMessage(request, { signal }));
    } catch (cause) {
      // The answer may not fit, or someone else may have been first. The task itself says how it goes on.
      if (taskId && isRefusal(cause)) {
        return { id: taskId, contextId, state: "working", text: "", refusal: cause.message };
      }
      const message = `The agent "${this.#name}" may have got the message, and gave no answer: ${
        messageOf(cause)
      }`;
      throw this.#refusalIn(cause) ?? new OutcomeUnknownError(message, { code: "adapter_failed", cause });
    }
  }

  /** The task as it stands, and then as it changes, for as long as one stream lasts. */
  async *watch(id: string, signal: AbortSignal): AsyncGenerator<RemoteTask> {
    const request = { id, tenant: "", historyLength: 0 };
    let task = await this.#client.getTask(request, { signal: within(REPLY_TIMEOUT_MS, signal) }).catch(
      (cause) => {
        throw this.#refusalIn(cause) ?? unavailable(this.#name, messageOf(cause));
      },
    );
    yield readTask(task);
    if (!this.#streams) return;
    const closing = new AbortController();
    const options = { signal: within(STREAM_LIFE_MS, signal, closing.signal) };
    try {
      for await (const event of this.#client.resubscribeTask(request, options)) {
        yield readTask(task = updated(task, event));
      }
    } catch {
      // The task may have ended before the stream began. Whatever it is, the next look at the task tells.
    } finally {
      closing.abort();
    }
  }

  /** A task that has ended is left as it is. */
  async cancel(id: string, signal: AbortSignal): Promise<void> {
    await this.#client.cancelTask({ id, tenant: "", metadata: undefined }, { signal }).catch((cause) => {
      if (!/TaskNotCancelableError$/.test(cause?.name)) throw cause;
    });
  }

  #refusalIn(cause: unknown): TroupeError | undefined {
    if (cause instanceof TroupeError) return cause;
    return isRefusal(cause) ? refused(this.#name, cause.message) : undefined;
  }
}

function isRefusal(cause: unknown): cause is A2AError {
  return cause instanceof A2AError && REFUSALS.test(cause.name);
}

/** A card or a redirect could otherwise send the credentials, and the message, anywhere. */
function fetchFor(name: string, { url, headers: own }: A2aSettings): typeof fetch {
  const { origin } = new URL(url);
  return async (target, init) => {
    const address = new URL(String(target));
    if (address.origin !== origin) {
      throw refused(
        name,
        `Its card names ${address.origin}, and only ${origin} is asked. Change its url if that is meant.`,
      );
    }
    const headers = new Headers(init?.headers);
    for (const [key, value] of Object.entries(own ?? {})) headers.set(key, value);
    const response = await runtimeFetch(address.href, { ...init, headers, redirect: "manual" });
    const { status } = response;
    const isAway = status === 429 || status === 503;
    if (isAway || status === 401 || status === 403 || (status >= 300 && status < 400)) {
      await response.body?.cancel();
      const why = `Its server answered with the status ${status}.`;
      throw isAway
        ? unavailable(name, why)
        : refused(name, `${why} Check its url and its headers.`, "config_invalid");
    }
    return new Response(response.body?.pipeThrough(limited(name)), response);
  };
}

function limited(name: string): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, controller): void {
      if ((size += chunk.length) <= MOST_BYTES) return controller.enqueue(chunk);
      throw new TroupeError(`The reply of the agent "${name}" is over 20 MB.`, { code: "adapter_failed" });
    },
  });
}

function toWirePart(part: Outgoing["parts"][number]): object {
  if (part.type === "text") return { text: part.text };
  return part.type === "data"
    ? { data: part.data }
    : { raw: part.data, mediaType: part.mediaType, filename: part.name };
}

function within(ms: number, ...signals: AbortSignal[]): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(ms), ...signals]);
}

function unavailable(name: string, why: string): NotDoneError {
  return new NotDoneError(`The agent "${name}" cannot be reached. ${why}`, { code: "tool_unavailable" });
}

function refused(
  name: string,
  why: string,
  code: "adapter_failed" | "config_invalid" = "adapter_failed",
): NotDoneError {
  return new NotDoneError(`The agent "${name}" cannot be asked. ${why}`, { code });
}
