import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Toolset } from "../../core/contracts/tool.ts";
import type { McpServerSettings } from "../../core/contracts/mcp.ts";
import type { Supervisor } from "./supervisor.ts";

/** A toolset for each server. Nothing is loaded or started until an agent wants one. */
export function mcpClient(servers: Readonly<Record<string, McpServerSettings>>, host: PluginHost): Plugin {
  const supervisors = new Map<string, Supervisor>();
  const closing = new AbortController();

  const toolsets = Object.entries(servers).map(([name, settings]): Toolset => ({
    name,
    async list(signal) {
      if (!supervisors.has(name)) {
        const { Supervisor } = await import("./supervisor.ts");
        closing.signal.throwIfAborted();
        if (!supervisors.has(name)) {
          supervisors.set(name, new Supervisor({ name, settings, host }));
        }
      }
      return await supervisors.get(name)!.tools(signal);
    },
  }));

  return {
    name: "mcp",
    toolsets,
    async dispose(): Promise<void> {
      closing.abort(new Error("The Troupe has closed."));
      await Promise.all(Array.from(supervisors.values(), (supervisor) => supervisor.close()));
    },
  };
}
