import process from "node:process";
import {
  getDefaultEnvironment,
  SSEClientTransport,
  StdioClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "./sdk.ts";
import type { Server } from "./server.ts";
import { ProcessTransport } from "./stdio.ts";

export function transportFor(kind: "stdio" | "http" | "sse", server: Server): Transport {
  if (kind === "stdio") return local(server);
  const url = URL.parse(server.settings.url ?? "");
  // The address is not quoted, as it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error("its url must start with http:// or https://, and hold no user name or password.");
  }
  const options = { requestInit: { headers: headersOf(server) } };
  return kind === "sse"
    ? new SSEClientTransport(url, options)
    : new StreamableHTTPClientTransport(url, options);
}

function local({ settings, host }: Server): Transport {
  if (!settings.command) {
    throw new Error('it has neither a "command" nor a "url".');
  }
  const launch = {
    command: settings.command,
    args: [...settings.args ?? []],
    cwd: settings.cwd ?? host.dir,
    env: { ...getDefaultEnvironment(), ...settings.env },
  };
  // Windows has no process groups, and needs the SDK's way of starting `npx.cmd`.
  return process.platform === "win32" ? new StdioClientTransport(launch) : new ProcessTransport(launch);
}

function headersOf({ settings, host }: Server): Record<string, string> {
  const headers: Record<string, string> = {};
  for (const [name, written] of Object.entries(settings.headers ?? {})) {
    const value = written.trim();
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~]/.test(value)) {
      throw new Error(`its header "${name}" must be one line of ASCII.`);
    }
    if (/authorization|key|token|secret/i.test(name)) {
      host.secret(value.replace(/^\w+ +/, ""));
    }
    // `${KEY:-}` is how a file says that a header is optional.
    if (value) headers[name.toLowerCase()] = value;
  }
  return headers;
}
