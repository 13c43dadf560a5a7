import type { McpServerSettings } from "../../core/contracts/mcp.ts";
import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Tool, Toolset } from "../../core/contracts/tool.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { ServerToolset } from "./toolset.ts";

type Servers = Readonly<Record<string, McpServerSettings>>;

/** A toolset for each server. Nothing is loaded or started until an agent wants one. */
export function mcpClient(servers: Servers, host: PluginHost): Plugin {
  const opened = new Map<string, ServerToolset>();
  const closing = new AbortController();

  async function open(name: string): Promise<ServerToolset> {
    if (!opened.has(name)) {
      const { ServerToolset } = await import("./toolset.ts");
      closing.signal.throwIfAborted();
      if (!opened.has(name)) opened.set(name, new ServerToolset({ name, settings: servers[name], host }));
    }
    return opened.get(name)!;
  }

  for (const { oauth } of Object.values(servers)) {
    // A variable that is not set stays as typed, and must stay readable in its warning.
    if (oauth?.clientSecret && !oauth.clientSecret.startsWith("${")) host.secret(oauth.clientSecret);
  }

  return {
    name: "mcp",
    toolsets: Object.keys(servers).map((name): Toolset => ({
      name,
      optional: servers[name].optional,
      list: async (signal) => await (await open(name)).list(signal),
      instructions: async (signal) => await (await open(name)).instructions(signal),
    })),
    defaultTools: [loginTool(servers, host)],
    async dispose(): Promise<void> {
      closing.abort(new Error("The Troupe has closed."));
      await Promise.all(Array.from(opened.values(), (toolset) => toolset.close()));
    },
  };
}

/** What `troupe mcp login` runs. Its one yield is the address for a person to open. */
function loginTool(servers: Servers, host: PluginHost): Tool<{ server: string }> {
  return {
    name: "mcp_login",
    description: "Has a person log in to a remote MCP server, in a browser on this machine.",
    parameters: { type: "object", properties: { server: { type: "string" } }, required: ["server"] },
    async *run({ server: name }, { signal }): AsyncGenerator<string, string> {
      const remote = Object.keys(servers).filter((each) => servers[each].url);
      if (!remote.includes(name)) {
        const known = remote.length ? `These have one: ${remote.join(", ")}.` : "None has one.";
        throw new ConfigurationError(`There is no MCP server "${name}" with a url. ${known}`);
      }
      const { logIn } = await import("./oauth/login.ts");
      yield* logIn({ name, settings: servers[name], host }, signal);
      return `Logged in to ${name}.`;
    },
  };
}
