import { type Client, createClient, RequestError } from "../../../library/client/mod.ts";
import type { RunInfo } from "../../../mod.ts";

/** The event on `window` that says that something has changed, so what is shown is stale. */
export const CHANGED = "troupe:changed";
/** The key is kept for as long as its tab is open. */
export const KEY_ITEM = "troupe.key";

export interface RunPage {
  readonly runs: readonly RunInfo[];
  /** The `after` of the next page. */
  readonly next: string | null;
}

/** Its address is relative, as the server may be mounted under a prefix. */
function connect(retries: number): Client {
  function headers(): Record<string, string> {
    const key = sessionStorage.getItem(KEY_ITEM);
    return key ? { authorization: `Bearer ${key}` } : {};
  }
  return createClient({ url: ".", headers, retries });
}

/** For reading. It tells of a failure at once, and the page's next poll tries again. */
export const client: Client = connect(0);
/** For changes and streams, which ride out a brief loss of the network. */
export const patientClient: Client = connect(3);

/** The HTTP status of a refusal, or 0 where the server did not answer. */
export function statusIn(error: unknown): number | undefined {
  return error instanceof RequestError ? error.status : undefined;
}

/** Whether a request got no verdict, so that it may or may not have been carried out. */
export function isUnconfirmed(error: unknown): boolean {
  const status = statusIn(error);
  return status !== undefined && (status === 0 || status >= 500);
}

export function announceChange(): void {
  dispatchEvent(new Event(CHANGED));
}

/** A path whose values are escaped. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export function get<Reply>(path: string, query?: object): Promise<Reply> {
  return client.request("GET", path, { query });
}

export function post<Reply>(path: string, body: object = {}, idempotencyKey?: string): Promise<Reply> {
  return patientClient.request<Reply>("POST", path, { body, idempotencyKey }).finally(announceChange);
}

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP from another machine. */
export function randomId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}
