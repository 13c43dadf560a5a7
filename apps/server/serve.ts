import { ConfigurationError, requireKnownKeys, type Troupe } from "../../mod.ts";
import { handlerFor } from "./app.ts";
import { TeamHost } from "./team_host.ts";
import { messageOf } from "../errors.ts";
import { isLoopback } from "./access/browser.ts";
import { SERVE_KEYS, type ServeOptions } from "./options.ts";
import { changesOf, versionOf } from "./watch.ts";

/** A server that is listening. */
export interface Server extends AsyncDisposable {
  /** Its address, such as `http://127.0.0.1:8000`. */
  readonly url: string;
  /** Stops listening, gives the runs under way time to end, and closes the team. */
  close(): Promise<void>;
}

/**
 * Serves the team that `load` makes, and closes it when it is done with it. Where `load` fails, the server starts
 * all the same, and answers 503. It calls `load` again on each change to a file in `watch`.
 */
export async function serve(load: () => Promise<Troupe>, options: ServeOptions = {}): Promise<Server> {
  requireKnownKeys(options, SERVE_KEYS, "serve");
  const { host = "127.0.0.1", port = 8000, graceMs = 20_000, watch = [], allowedHosts = [] } = options;
  if (!isLoopback(host) && options.apiKey === undefined && !options.authenticate && options.auth !== false) {
    throw new ConfigurationError(
      `On "${host}", other machines could run your agents. Set a key in TROUPE_API_KEY, or give --no-auth.`,
    );
  }
  const teamHost = new TeamHost(options);
  const handler = handlerFor(teamHost, { ...options, allowedHosts: [host, ...allowedHosts] });

  async function deploy(): Promise<boolean> {
    try {
      teamHost.serve(await load());
      return true;
    } catch (error) {
      const outcome = teamHost.isServing ? ", so the last good one stays" : "";
      const detail = `The config cannot be loaded${outcome}.\n${messageOf(error)}`;
      teamHost.report(detail);
      teamHost.configError = detail;
      if (!teamHost.isServing) teamHost.refuse("config_invalid", "The config cannot be loaded.", detail);
      return false;
    }
  }

  // The port comes first, so that a server that cannot have it takes up no run. Its first requests wait.
  const started = Promise.withResolvers<void>();
  const { listen } = await import("./listener.ts");
  const listener = await listen((request) => started.promise.then(() => handler(request)), host, port);
  const version = await versionOf(watch);
  await deploy();
  started.resolve();

  const closing = new AbortController();
  const reloading = (async () => {
    for await (const _ of changesOf(watch, version, closing.signal)) if (await deploy()) options.onReload?.();
  })();
  let closed: Promise<void> | undefined;
  function close(): Promise<void> {
    closing.abort();
    return closed ??= listener.close(reloading.then(() => teamHost.close(graceMs)));
  }
  return { url: listener.url, close, [Symbol.asyncDispose]: close };
}
