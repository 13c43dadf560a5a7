import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import {
  createTroupe,
  type JsonObject,
  type McpServerSettings,
  type PluginHost,
  type RunEvent,
  textOf,
  type ToolContext,
} from "../../../mod.ts";
import { mcpClient } from "../../../plugins/mcp/mod.ts";
import { scripted } from "../../../testing/mod.ts";

export const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

export const rough = (mode = "plain"): McpServerSettings => (
  { command: Deno.execPath(), args: ["run", "-A", "--no-config", pathOf("rough_server.mjs"), mode] }
);

/** The arguments with which Deno runs one of the tests' packages. */
export const bin = (name: string) => [
  ...["run", "-A", "--config", pathOf("../../deno.json")],
  pathOf(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`),
];

export function folder() {
  const dir = mkdtempSync(join(tmpdir(), "troupe-mcp-"));
  const lines = (name: string) =>
    existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8").split("\n").slice(0, -1) : [];
  return { dir, lines, [Symbol.dispose]: () => rmSync(dir, { recursive: true }) };
}

/** An agent with all the tools of `mcpServers`, whose model calls the one that its message names. */
export async function team(mcpServers: Record<string, McpServerSettings>) {
  const files = folder();
  const warnings: string[] = [];
  const script = scripted(({ messages }) => {
    const { role, content } = messages.at(-1)!;
    return role === "tool" || content === "list"
      ? textOf(content) || "-"
      : { calls: [JSON.parse(textOf(content))] };
  });
  const troupe = await createTroupe({
    dir: files.dir,
    mcpServers,
    plugins: [script],
    onWarning: (w) => warnings.push(w),
  });
  troupe.agent({ name: "a", model: script.model, tools: Object.keys(mcpServers) });
  const start = (tool: string, args: JsonObject = {}, onEvent?: (event: RunEvent) => void) =>
    troupe.run("a", JSON.stringify([tool, args]), { onEvent });
  return {
    troupe,
    warnings,
    script,
    start,
    lines: files.lines,
    call: (tool: string, args?: JsonObject) => start(tool, args).text(),
    async offered() {
      await troupe.run("a", "list").text();
      return script.requests.at(-1)!.tools.map(({ name }) => name);
    },
    async [Symbol.asyncDispose]() {
      await troupe.close();
      files[Symbol.dispose]();
    },
  };
}

/** The toolset of one server, `s`, with no engine around it. */
export function direct(settings: McpServerSettings, dir?: string) {
  const files = folder();
  const secrets = new Set<string>();
  const host = { dir: dir ?? files.dir, secret: (value: string) => secrets.add(value), warn() {} };
  const plugin = mcpClient({ s: settings }, host as unknown as PluginHost);
  const { signal } = new AbortController();
  const list = () => plugin.toolsets![0].list(signal);
  return {
    dir: host.dir,
    secrets,
    list,
    lines: files.lines,
    instructions: () => plugin.toolsets![0].instructions!(signal),
    async call(name: string, args: object = {}, context: Partial<ToolContext> = {}) {
      const tool = (await list()).find((each) => each.name === `s__${name}`)!;
      const running = tool.run(args, { signal, ...context } as ToolContext) as AsyncGenerator;
      if (!running.next) return await running;
      while (true) {
        const { done, value } = await running.next();
        if (done) return value;
      }
    },
    /** Logs in, with a browser that follows the redirects unless another is given. */
    async login(browser = async (address: string): Promise<unknown> => await (await fetch(address)).text()) {
      const steps = plugin.defaultTools![0].run({ server: "s" }, { signal } as ToolContext);
      for await (const address of steps as AsyncIterable<string>) await browser(address);
    },
    async [Symbol.asyncDispose]() {
      await plugin.dispose!();
      files[Symbol.dispose]();
    },
  };
}

/** An orphan that has ended stays a zombie where nothing reaps it, as in a container. */
export function alive(pid: string): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).includes("Z");
  } catch (error) {
    if ((error as { status?: number }).status === 1) return false;
    throw error;
  }
}
