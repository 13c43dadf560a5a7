// A stdio MCP server with rough edges. Its first argument picks a way to misbehave; it adds its pid to ./pids.
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const [mode] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (text) => ({ content: [{ type: "text", text }] });
const tool = (name, rest) => ({ name, inputSchema: { type: "object" }, ...rest });
const taking = (a) => ({ inputSchema: { type: "object", properties: { a } } });
const counted = { outputSchema: { type: "object", properties: { n: { type: "number" } } } };
const never = () => new Promise(() => {});

appendFileSync("pids", `${process.pid}\n`);
// It outlives its input, so the client has to end it.
setTimeout(() => process.exit(), 120_000);
if (mode === "stubborn") process.on("SIGTERM", () => {});
if (mode === "launcher") {
  spawn(process.execPath, ["run", "-A", "--no-config", import.meta.filename, "stubborn"], {
    stdio: "inherit",
  });
  await never();
}
if (mode === "dies") {
  console.error("\x1b[31mDATABASE_URL is not set\x1b[0m");
  process.exit(3);
}
console.log("Listening on stdio...");

let deaf = mode === "mute";
const added = [];
const pages = {
  first: [tool("pid"), tool("count", counted), tool("look", { annotations: { readOnlyHint: true } })],
  second: [
    ...["env", "fail", "crash", "hang", "freeze", "grow", "odd", "files.read"].map((name) => tool(name)),
    tool("set", { description: null, annotations: { idempotentHint: true } }),
  ],
};
const broken = [
  { name: "no_schema" },
  tool("list_schema", { inputSchema: { type: "array" } }),
  tool("lost_ref", taking({ $ref: "#/$defs/gone" })),
  tool("bad_type", taking({ type: "str" })),
];
const lenient = [
  tool("escaped", taking({ type: "string", pattern: "^[A-Z]{2}\\-\\d+$" })),
  tool("python", taking({ type: "string", pattern: "(?P<id>\\d+)" })),
  tool("echo", {
    outputSchema: { type: "object", properties: { at: { type: "string", format: "date-time" } } },
  }),
];
const sound = tool("sound", {
  inputSchema: {
    type: "object",
    properties: { type: { $ref: "#/$defs/kind" }, pattern: { default: { type: "x" } }, self: { $ref: "#" } },
    $defs: { kind: { type: ["string", "null"] } },
  },
});
const tools = {
  pid: () => text(String(process.pid)),
  count: ({ n }) => ({ content: [], structuredContent: { n } }),
  env: () => text(JSON.stringify(process.env)),
  echo: (result) => result,
  fail: () => ({ ...text("No such order."), isError: true }),
  crash: () => process.exit(1),
  hang: never,
  freeze: () => (deaf = true, never()),
  grow() {
    added.push(tool("grown"));
    send({ method: "notifications/tools/list_changed" });
    return text("ok");
  },
  odd: () => ({
    content: [{ type: "image", mimeType: "image/svg+xml", data: "AAAA" }, { type: "hologram", depth: 3 }],
  }),
};
const methods = {
  initialize: ({ protocolVersion }) => (
    {
      protocolVersion,
      capabilities: { tools: {} },
      instructions: "Count first.",
      serverInfo: { name: "rough", version: "1" },
    }
  ),
  "tools/list"({ cursor } = {}) {
    if (mode === "schemas") return { tools: [...broken, sound] };
    if (mode === "lenient") return { tools: lenient };
    if (mode === "empty_cursor" && cursor === undefined) return { tools: pages.first, nextCursor: "" };
    if (mode === "empty_cursor") return { tools: pages.second };
    if (mode === "empty_end" && cursor) return { tools: pages.second, nextCursor: "" };
    if (!cursor) return { tools: pages.first, nextCursor: "2" };
    return { tools: [...pages.second, ...added], nextCursor: mode === "endless" ? "2" : undefined };
  },
  "tools/call": ({ name, arguments: args }) => tools[name]?.(args) ?? text(name),
};
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  appendFileSync("methods", `${method}\n`);
  if (method === "server/discover" && mode === "strict") process.exit(1);
  if (method === "server/discover" && mode === "quiet") return;
  if (id !== undefined && !deaf) send({ id, result: await methods[method]?.(params) ?? {} });
});
