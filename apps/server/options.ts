import type { Authenticate, KeysOf, WorkOptions } from "../../mod.ts";

/** One answered request. It holds no header, query or body, so no secret of the client's. */
export interface RequestRecord {
  /** The HTTP method. */
  readonly method: string;
  /** The path, without its query. */
  readonly path: string;
  /** The reply's status. */
  readonly status: number;
  /** Until the reply began. A stream lasts longer. */
  readonly durationMs: number;
}

/** How a handler guards and limits a team. */
export interface HandlerOptions {
  /** The bearer token of operators. With no `authenticate`, all but `/health` and the static pages need it. */
  readonly apiKey?: string;
  /** Says which user has made a request. It is asked before those of the plugins. A throw lets nobody in. */
  readonly authenticate?: Authenticate;
  /** The origins whose pages may call the API, or `*`. */
  readonly corsOrigins?: readonly string[];
  /** The names that a handler with no key or login answers to, beside `localhost` and IP addresses, or `*`. */
  readonly allowedHosts?: readonly string[];
  /** The path that the handler is mounted under, such as `/agents-api`. */
  readonly basePath?: string;
  /** How many of the runs that it starts may be under way at once. Default: 5,000. */
  readonly maxRuns?: number;
  /** How this process works background runs, by default 100 at once. `false` leaves them to other workers. */
  readonly worker?: false | Pick<WorkOptions, "concurrency">;
  /**
   * Keeps the platform running until a promise has settled, as Next.js's `after` does. With it, the handler has no
   * worker: a request that queues work drains the queue.
   */
  readonly waitUntil?: (work: Promise<unknown>) => void;
  /** The time that each such drain has. Keep it under the platform's limit. Default: 25,000. */
  readonly drainTimeoutMs?: number;
  /** Hears of each request once it is answered. */
  readonly onRequest?: (record: RequestRecord) => void;
  /** Hears of a fault that is no client's doing, with credentials hidden. Default: `console.error`. */
  readonly onError?: (message: string) => void;
}

/** Where a server listens, and how it reloads and stops. */
export interface ServeOptions extends Omit<HandlerOptions, "waitUntil" | "drainTimeoutMs"> {
  /** Default: `127.0.0.1`. Any but a loopback address needs `apiKey`, `authenticate` or `auth: false`. */
  readonly host?: string;
  /** Default: 8000. With 0, the system chooses. */
  readonly port?: number;
  /** `false` serves other machines with no key. */
  readonly auth?: boolean;
  /** The files whose changes load the team again. */
  readonly watch?: readonly string[];
  /** Hears that a change has been loaded. */
  readonly onReload?: () => void;
  /** How long the runs under way get to end when the server closes. Default: 20,000. */
  readonly graceMs?: number;
}

const SHARED_KEYS: KeysOf<Pick<HandlerOptions, keyof HandlerOptions & keyof ServeOptions>> = {
  apiKey: true,
  authenticate: true,
  corsOrigins: true,
  allowedHosts: true,
  basePath: true,
  maxRuns: true,
  worker: { concurrency: true },
  onRequest: true,
  onError: true,
};

export const HANDLER_KEYS: KeysOf<HandlerOptions> = { ...SHARED_KEYS, waitUntil: true, drainTimeoutMs: true };

export const SERVE_KEYS: KeysOf<ServeOptions> = {
  ...SHARED_KEYS,
  host: true,
  port: true,
  auth: true,
  watch: true,
  onReload: true,
  graceMs: true,
};
