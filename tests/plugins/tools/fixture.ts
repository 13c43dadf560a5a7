import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { validate } from "../../../core/team/schema.ts";
import { memoryStore } from "../../../plugins/stores/memory.ts";

/** A temporary folder that holds `files`. */
export function folder(files = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "troupe-plugin-")));
  const write = (name, content) => {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  };
  for (const [name, content] of Object.entries(files)) write(name, content);
  return {
    dir,
    write,
    path: (name) => join(dir, name),
    [Symbol.dispose]: () => rmSync(dir, { recursive: true }),
  };
}

/** Loads a plugin, to call its tools as an agent would: with arguments that fit their schemas. */
export function load(
  makePlugin,
  { dir = tmpdir(), toolSettings = {}, store = memoryStore(), env = process.env, ...host } = {},
) {
  const warnings = [];
  const warn = (message) => warnings.includes(message) || warnings.push(message);
  const plugin = makePlugin({
    dir,
    toolSettings,
    store,
    env: (name) => env[name],
    secret() {},
    warn,
    ...host,
  });
  const tool = (name) => [...plugin.tools, ...plugin.defaultTools ?? []].find((tool) => tool.name === name);
  const contextOf = ({ agent, ...rest }) => ({
    signal: new AbortController().signal,
    idempotencyKey: crypto.randomUUID(),
    userId: null,
    agent: { type: "agent", name: "clerk", ...agent },
    ...rest,
  });
  return {
    plugin,
    warnings,
    tool,
    async call(name, args = {}, context = {}) {
      assert.equal((await validate(tool(name).parameters, args)).problem, undefined);
      return tool(name).run(args, contextOf(context));
    },
    instructions: (context) => plugin.capabilities[0].instructions(contextOf({ message: "", ...context })),
    [Symbol.asyncDispose]: async () => await plugin.dispose?.(),
  };
}

/** A loopback server that keeps the requests it gets. */
export async function serve(handle) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    handle(request, response);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address();
  return {
    port,
    url: `http://127.0.0.1:${port}`,
    requests,
    [Symbol.asyncDispose]() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
