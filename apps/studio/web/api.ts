import { createParser } from "eventsource-parser";
import type { WireEvent } from "./wire.ts";

/** The event on `window` that says that the server wants a key. */
export const LOCKED = "troupe:locked";
/** The event on `window` that says that a run has changed, so lists of runs are stale. */
export const CHANGED = "troupe:changed";
/** The key is kept for as long as its tab is open. */
export const KEY_ITEM = "troupe.key";

export class ApiError extends Error {
  /** 0 where the server did not answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** The HTTP status of a refusal. */
export function statusIn(error: unknown): number | undefined {
  return error instanceof ApiError ? error.status : undefined;
}

export function announceChange(): void {
  dispatchEvent(new Event(CHANGED));
}

/** A path with those of the parameters that have a value. */
export function withQuery(path: string, parameters: Record<string, string | null | undefined>): string {
  const given = Object.entries(parameters).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** A path whose values are escaped. It is relative, as the server may be mounted under a prefix. */
export function route(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function send(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(init.headers);
  const key = sessionStorage.getItem(KEY_ITEM);
  if (key) headers.set("Authorization", `Bearer ${key}`);
  const response = await fetch(path, { ...init, headers }).catch(() => {
    throw new ApiError(0, "The server does not answer. Is troupe serve still running?");
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event(LOCKED));
  const body = await response.json().catch(() => null);
  throw new ApiError(response.status, String(body?.detail ?? `The server answered with ${response.status}.`));
}

export async function get<Reply>(path: string): Promise<Reply> {
  return await (await send(path)).json();
}

export async function post<Reply>(
  path: string,
  body: object = {},
  extra: Record<string, string> = {},
): Promise<Reply> {
  const headers = { "Content-Type": "application/json", ...extra };
  try {
    return await (await send(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
  } finally {
    announceChange();
  }
}

/** Reads an event stream to its end. `EventSource` would do, if it could send a key. */
export async function readEvents(response: Response, onEvent: (event: WireEvent) => void): Promise<void> {
  const parser = createParser({
    onEvent({ event, data }): void {
      if (event === "error") throw new ApiError(500, JSON.parse(data).detail);
      onEvent(JSON.parse(data));
    },
  });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) parser.feed(piece.value);
}
