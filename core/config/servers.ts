import { homedir } from "node:os";
import { dirname, join, resolve, win32 } from "node:path";
import type { McpOAuthSettings, McpServerSettings } from "../contracts/mcp.ts";
import { ConfigurationError } from "../data/errors.ts";
import { isRecord } from "../util/json.ts";
import type { Path } from "./document.ts";
import { Reader } from "./reader.ts";
import { Report } from "./report.ts";
import { server, type ServerEntries, servers } from "./schema/server.ts";
import { serverMistake } from "./server_mistake.ts";
import { fileSource } from "./source.ts";
import type { Env } from "./variables.ts";

type Servers = Record<string, McpServerSettings>;

/** The keys under which desktop apps and editors list their servers. */
const WRAPPERS = ["mcp", "mcpServers", "mcp_servers", "servers"];
/** JSON has no comments, so people write them as keys. Editors keep their prompts under `inputs`. */
const NOTE = /^(?:[_$#]|\/\/|x-|comments?$|inputs$)/i;
const TRANSPORTS = {
  stdio: "stdio",
  local: "stdio",
  http: "http",
  "streamable-http": "http",
  sse: "sse",
} as const;

/** `path` as a config in `dir` means it. A Windows path is left for Windows to find. */
export function absolute(dir: string, path: string): string {
  if (/^~[\\/]/.test(path)) return join(homedir(), path.slice(2));
  return win32.isAbsolute(path) ? path : resolve(dir, path.replaceAll("\\", "/"));
}

/** Adds the variables that editors give to their MCP files. */
export function withEditorVariables(env: Env, dir: string): Env {
  return (name) => name === "workspaceFolder" ? dir : name === "userHome" ? homedir() : env(name);
}

/** Reads the servers at `path`, which are in another program's form. */
export function readForeignServers(
  report: Report,
  path: Path,
  dir: string,
  env: Env,
): Servers {
  const written = report.written(path);
  if (written === undefined || written === null) return {};
  // A wrapper's members are servers, whereas a server that happens to have its name holds a command or a url.
  const wrapper = WRAPPERS.find((key) => {
    const inner = report.written([...path, key]);
    return isRecord(inner) && typeof (inner.command ?? inner.url) !== "string";
  });
  if (wrapper) return readForeignServers(report, [...path, wrapper], dir, env);
  const reader = new Reader(report, env, { foreign: true });
  if (!isRecord(written)) return toServers(reader.read(servers, path) ?? {}, report, path, dir);
  const entries: [string, ServerEntries[string]][] = [];
  for (const [name, value] of Object.entries(written)) {
    if (isServer(name, value)) {
      const entry = reader.read(server, [...path, name]);
      if (entry) entries.push([name, entry]);
    } else if (!NOTE.test(name)) {
      report.warning([...path, name], 'This is left out, as a server has a "command" or a "url".');
    }
  }
  return toServers(Object.fromEntries(entries), report, path, dir);
}

/** A wrapper that holds no map counts too, so that it is reported as a mistake. */
function isServer(name: string, value: unknown): boolean {
  if (name.startsWith("x-")) return false;
  return WRAPPERS.includes(name) || isRecord(value) && Object.keys(server.shape).some((key) => key in value);
}

/** A file that cannot be read is a problem at `path`, the key that names it. */
export async function readServerFile(file: string, outer: Report, path: Path, env: Env): Promise<Servers> {
  try {
    const source = await fileSource(file);
    return readForeignServers(new Report(source, outer.findings), [], dirname(file), env);
  } catch (error) {
    if (!(error instanceof ConfigurationError)) throw error;
    for (const problem of error.problems) {
      if (problem.line) outer.findings.problems.push(problem);
      else outer.problem(path, `${file}: ${problem.message}`);
    }
    return {};
  }
}

export function toServers(entries: ServerEntries, report: Report, path: Path, dir: string): Servers {
  const enabled = Object.entries(entries).filter(([, { disabled }]) => !disabled);
  return Object.fromEntries(enabled.map(([name, entry]) => {
    const { type, transport = type, timeout_ms, oauth, disabled: _disabled, ...same } = entry;
    const cwd = same.cwd && absolute(dir, same.cwd);
    const isRelative = /^(?:\.\.?|~)[\\/]/.test(same.command ?? "");
    const settings: McpServerSettings = {
      ...same,
      ...cwd && { cwd },
      ...isRelative && { command: absolute(cwd || dir, same.command!) },
      ...transport && { transport: TRANSPORTS[transport] },
      ...timeout_ms && { timeoutMs: timeout_ms },
      ...oauth && { oauth: toOAuth(oauth) },
    };
    const mistake = serverMistake(settings);
    if (mistake) report.lack([...path, name], mistake);
    // A server with a mistake stays, or each agent that lists it would be blamed too.
    return [name, settings];
  }));
}

function toOAuth(written: NonNullable<ServerEntries[string]["oauth"]>): McpOAuthSettings {
  const { client_id, client_secret, callback_port, ...same } = written;
  return {
    ...same,
    ...client_id && { clientId: client_id },
    ...client_secret && { clientSecret: client_secret },
    ...callback_port && { callbackPort: callback_port },
  };
}
