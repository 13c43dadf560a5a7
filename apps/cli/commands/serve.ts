import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import type { PluginSource } from "../../../mod.ts";
import { type RequestRecord, serve } from "../../server/mod.ts";
import type { Command, Context } from "../command.ts";
import { messageOf } from "../../errors.ts";
import { EXIT, UsageError } from "../exit.ts";
import { wholeNumber } from "../flags.ts";
import { findConfig } from "../open.ts";
import { safeJson } from "../terminal/text.ts";

interface Flags {
  readonly host?: string;
  readonly port?: number;
  readonly logLevel?: string;
  readonly reload?: boolean;
  readonly corsOrigins?: string[];
  readonly allowedHosts?: string[];
  readonly apiKey?: string;
  readonly auth: boolean;
  readonly maxRuns?: number;
  readonly worker: boolean;
  readonly concurrency?: number;
  readonly grace?: number;
}

const toPort = wholeNumber(0, 65_535);

const command: Command<Flags> = {
  details: "Each variable in brackets is read from the environment, or from the .env beside the config.",
  options: {
    "--host <address>": "Where to listen (HOST, default: 127.0.0.1)",
    "--port <number>": { help: "The port (PORT, default: 8000)", parse: toPort },
    "--log-level <level>": "debug, info, warning, error or off (LOG_LEVEL, default: info)",
    "--reload": "Load the config again when it changes (RELOAD)",
    "--cors-origins <list>": { help: "Origins whose pages may call it, or * (CORS_ORIGINS)", parse: toList },
    "--allowed-hosts <list>": {
      help: "Names that it answers to with no key, or * (ALLOWED_HOSTS)",
      parse: toList,
    },
    "--api-key <key>": "The bearer token that clients must send (TROUPE_API_KEY)",
    "--no-auth": "Serve other machines with no key",
    "--max-runs <number>": { help: "The cap on active runs (default: 5000)", parse: wholeNumber() },
    "--no-worker": "Leave background runs, timers and schedules to other processes",
    "--concurrency <number>": { help: "Background runs at once (default: 100)", parse: wholeNumber() },
    "--grace <seconds>": {
      help: "Time for runs to end at shutdown (default: 20)",
      parse: wholeNumber(0, 86_400),
    },
  },
  examples: ["troupe serve --reload", "TROUPE_API_KEY=… troupe serve --host 0.0.0.0 --port 8080"],
  async run(context) {
    const { flags, terminal, open, interruption } = context;
    const config = resolve(findConfig(flags) ?? "agents.yaml");
    const dir = dirname(config);
    // An empty team reads .env, so that the key holds even where the config is broken.
    const empty = { config: {}, dir, onWarning(): void {} };
    await open({ ...empty, store: "memory" });
    const { logLevel, reload, ...settings } = settingsOf(context);
    const env = { ...process.env, LOG_LEVEL: logLevel };
    // Another holds the store, which outlives each reload.
    const { store } = await open({ ...empty, env, recordsOnly: !reload && !existsSync(config) });
    const hideKey: PluginSource = (host) => {
      if (settings.apiKey) host.secret(settings.apiKey);
      return { name: "server" };
    };

    const stop = interruption();
    const server = await serve(() => open({ config, store, env, plugins: [hideKey] }), {
      ...settings,
      auth: flags.auth,
      maxRuns: flags.maxRuns,
      worker: flags.worker && { concurrency: flags.concurrency },
      graceMs: flags.grace && flags.grace * 1000,
      watch: reload ? [config, join(dir, ".env")] : [],
      onReload: () => terminal.note("Reloaded the config."),
      onError: (message) => terminal.error(message),
      onRequest: requestLogger(logLevel, (line) => terminal.note(line)),
    });
    const { url } = server;
    if (flags.json) terminal.printJson({ url });
    else terminal.note(`Serving on ${url}\n  Studio    ${url}/studio\n  API docs  ${url}/docs`);
    if (!flags.worker && store.location === "memory") {
      terminal.warn("No worker can reach a store in memory, so background runs will never start.");
    }

    if (!stop.aborted) await new Promise((resolve) => stop.addEventListener("abort", resolve));
    terminal.note("Stopping once the runs under way have ended. Interrupt again to stop now.");
    await server.close();
    return EXIT.ok;
  },
};

export default command;

interface Settings
  extends Pick<Flags, "host" | "port" | "corsOrigins" | "allowedHosts" | "apiKey" | "reload"> {
  readonly logLevel: string;
}

function settingsOf({ flags, env }: Context<Flags>): Settings {
  function variable<T>(name: string, parse: (text: string) => T): T | undefined {
    const text = env(name)?.trim();
    try {
      return text ? parse(text) : undefined;
    } catch (error) {
      throw new UsageError(`${name} cannot be ${JSON.stringify(text)}. ${messageOf(error)}`);
    }
  }
  return {
    host: flags.host || variable("HOST", String),
    port: flags.port ?? variable("PORT", toPort),
    logLevel: flags.logLevel ?? variable("LOG_LEVEL", String) ?? "info",
    reload: flags.reload ?? variable("RELOAD", toBoolean),
    corsOrigins: flags.corsOrigins ?? variable("CORS_ORIGINS", toList),
    allowedHosts: flags.allowedHosts ?? variable("ALLOWED_HOSTS", toList),
    apiKey: flags.apiKey ?? variable("TROUPE_API_KEY", String),
  };
}

/** Requests are logged as runs are, in lines of JSON. Above `info`, only the server's own failures are. */
function requestLogger(lowest: string, write: (line: string) => void): (record: RequestRecord) => void {
  const logsAll = /^(trace|debug|info)$/i.test(lowest);
  const logsErrors = logsAll || /^(warn|warning|error)$/i.test(lowest);
  return ({ method, path, status, durationMs }) => {
    if (status >= 500 ? !logsErrors : !logsAll) return;
    write(safeJson({
      "@timestamp": new Date().toISOString(),
      level: status >= 500 ? "ERROR" : "INFO",
      message: `${method} ${path} ${status}`,
      logger: "troupe.http",
      ...{ method, path, status, duration_ms: durationMs },
    }));
  };
}

/** It takes `a, b`, and `["a", "b"]` too. */
function toList(text: string): string[] {
  return text.replace(/^\s*\[(\s*(["'].*)?)\]\s*$/, "$1").split(/[\s,"']+/).filter(Boolean);
}

function toBoolean(text: string): boolean {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  if (/^(false|no|off|0)$/i.test(text)) return false;
  throw new Error("Give true or false.");
}
