import process from "node:process";
import { type AuthProvider, SSEClientTransport, type Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { fetchOnce, fetchWithStatus, HttpTransport } from "./http.ts";
import type { Server } from "./server.ts";
import { ProcessTransport } from "./stdio.ts";

/** The SDK starts a server twice to learn its revision, unless the transport is a subclass. */
class WindowsTransport extends StdioClientTransport {}

export function transportFor(
  kind: "stdio" | "http" | "sse",
  server: Server,
  tokens: AuthProvider,
): Transport {
  if (kind === "stdio") return local(server);
  const url = urlOf(server);
  const headers = headersOf(server);
  const hasOwnKey = headers.authorization && !server.settings.oauth;
  const options = { requestInit: { headers }, authProvider: hasOwnKey ? undefined : tokens };
  return kind === "sse"
    ? new SSEClientTransport(url, { ...options, fetch: fetchWithStatus })
    : new HttpTransport(url, { ...options, fetch: fetchOnce });
}

export function urlOf({ settings }: Server): URL {
  const url = URL.parse(settings.url ?? "");
  // The address is not quoted, as it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new Error("its url must start with http:// or https://, and hold no user name or password.");
  }
  return url;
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
  return process.platform === "win32" ? new WindowsTransport(launch) : new ProcessTransport(launch);
}

export function headersOf({ settings, host }: Server): Record<string, string> {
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
