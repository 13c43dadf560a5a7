import process from "node:process";
import type { Dispatcher } from "undici";
import { IS_WORKERD } from "./runtime.ts";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

let dispatcher: Promise<Dispatcher> | undefined;

/** Node's `fetch`, unlike the other runtimes', ignores HTTP_PROXY. It also hangs up after 300 s of silence. */
export const runtimeFetch: Fetch = process.versions.deno || process.versions.bun || IS_WORKERD
  ? (url, init) => fetch(url, init)
  : async (url, init) =>
    fetch(url, { ...init, dispatcher: await (dispatcher ??= nodeDispatcher()) } as RequestInit);

async function nodeDispatcher(): Promise<Dispatcher> {
  const { EnvHttpProxyAgent, getGlobalDispatcher } = await import("undici");
  const { env } = process;
  const proxied = env.http_proxy || env.HTTP_PROXY || env.https_proxy || env.HTTPS_PROXY;
  const noProxy = env.no_proxy ?? env.NO_PROXY ?? "localhost,127.0.0.1,[::1]";
  // The program may have set a dispatcher of its own, such as for a private certificate authority.
  const base = proxied ? new EnvHttpProxyAgent({ noProxy }) : getGlobalDispatcher();
  // The caller does the timing.
  return base.compose((dispatch) => (options, handler) =>
    dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler)
  );
}
