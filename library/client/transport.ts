import { messageOf } from "../../core/data/errors.ts";
import { sleep } from "../../core/util/time.ts";
import { fromWire, toWire } from "../../core/util/wire.ts";
import type { ClientOptions, Method, RequestOptions } from "./api.ts";

const RETRIES = 8;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 5000;
/** The server did not answer, is busy or is away. A 500 is a failure that would come again. */
const PASSING = [0, 408, 429, 502, 503, 504];
/** These routes speak others' protocols, which have no idempotency keys. */
const WITHOUT_KEYS = /^\/(v1|mcp)\b/;

/** The server has refused a request, or has not answered it. */
export class RequestError extends Error {
  /** Set by hand, as a bundler may rename the class. */
  override readonly name = "RequestError";
  /** The HTTP status, or 0 where no whole answer came. */
  readonly status: number;
  /** The server's code, such as `conflict`. It is `refused` where a refusal has none, and `unreachable` with status 0. */
  readonly code: string;
  /** The run, where one was started. */
  readonly runId?: string;
  /** The fields at fault. */
  readonly errors?: readonly { readonly path: readonly (string | number)[]; readonly message: string }[];
  /** How long the server asks to be left alone. */
  readonly retryAfterMs?: number;

  /** Makes an error whose message is the server's own. */
  constructor(
    message: string,
    fields: Pick<RequestError, "status" | "code" | "runId" | "errors" | "retryAfterMs"> & ErrorOptions,
  ) {
    super(message, fields);
    this.status = fields.status;
    this.code = fields.code;
    this.runId = fields.runId;
    this.errors = fields.errors;
    this.retryAfterMs = fields.retryAfterMs;
  }
}

export function unreachable(cause: unknown): never {
  const message = `The server does not answer: ${messageOf(cause)}`;
  throw new RequestError(message, { status: 0, code: "unreachable", cause });
}

/** Sends requests to one server, with its credentials, and again where they fail in passing. */
export class Transport {
  readonly #options: ClientOptions;

  constructor(options: ClientOptions) {
    this.#options = options;
  }

  async request<Reply>(method: Method, given: string, options: RequestOptions = {}): Promise<Reply> {
    const path = given.replace(/^\/*/, "/");
    const idempotencyKey = method === "POST" ? options.idempotencyKey ?? randomKey() : undefined;
    const isRepeatable = method !== "POST" || !WITHOUT_KEYS.test(path);
    for (let failures = 1;; failures++) {
      try {
        return await replyIn(await this.open(method, path, { ...options, idempotencyKey })) as Reply;
      } catch (error) {
        if (!isRepeatable) throw error;
        await this.backOff(error, failures, options.signal);
      }
    }
  }

  /** One attempt. It resolves once the server has begun to answer, and rejects with its refusal. */
  async open(method: Method, path: string, options: RequestOptions): Promise<Response> {
    const { url, apiKey, headers: given, fetch = globalThis.fetch } = this.#options;
    const { query, body, idempotencyKey, signal } = options;
    const headers = new Headers(typeof given === "function" ? await given() : given);
    if (apiKey) headers.set("authorization", `Bearer ${apiKey}`);
    if (idempotencyKey !== undefined) headers.set("idempotency-key", idempotencyKey);
    if (body) headers.set("content-type", "application/json");
    const address = String(url).replace(/\/+$/, "") + path + searchOf(query);
    const init = { method, headers, body: body && JSON.stringify(toWire(body)), signal };
    const response = await fetch(address, init).catch(unreachable);
    if (!response.ok) throw await refusalIn(response);
    return response;
  }

  /** Waits for the next attempt, or throws the error where there is to be none. */
  async backOff(error: unknown, failures: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    const { retries = RETRIES } = this.#options;
    if (!(error instanceof RequestError && PASSING.includes(error.status)) || failures > retries) throw error;
    const delayMs = Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS);
    await sleep(Math.max(error.retryAfterMs ?? 0, delayMs * (1 - Math.random() / 2)), signal);
  }
}

/** A path whose values are escaped. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  // An address drops such a part, and would then name another route.
  const wrong = values.findIndex((value) => /^\.{0,2}$/.test(String(value ?? "")));
  if (wrong >= 0) {
    throw new TypeError(`Expected an id or a name, but found ${JSON.stringify(values[wrong])}.`);
  }
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** A page that is served without TLS has no `crypto.randomUUID`. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

function searchOf(query: RequestOptions["query"] = {}): string {
  const pairs = Object.entries(toWire(query) as object).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => [key, String(value)])
  );
  return pairs.length ? `?${new URLSearchParams(pairs)}` : "";
}

async function replyIn(response: Response): Promise<unknown> {
  const text = await response.text().catch(unreachable);
  if (response.status === 204) return undefined;
  return response.headers.get("content-type")?.startsWith("application/json")
    ? fromWire(JSON.parse(text))
    : text;
}

async function refusalIn(response: Response): Promise<RequestError> {
  const { status, headers } = response;
  // What a proxy answers may be a whole page, or anything else.
  const body = await replyIn(response).catch(() => undefined);
  const { detail, code = "refused", runId, errors } = Object(body);
  const text = headers.get("content-type")?.startsWith("text/plain") && body;
  const retryAfterMs = Number(headers.get("retry-after")) * 1000 || undefined;
  const message = String(detail || text || `The server answered with the status ${status}.`);
  return new RequestError(message, { status, code, runId, errors, retryAfterMs });
}
