// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import {
  Client as ModernClient,
  StreamableHTTPClientTransport as ModernHttp,
} from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernStdio } from "@modelcontextprotocol/client/stdio";
import { handleMcpRequest } from "../../../apps/mcp/mod.ts";
import { toToolResult } from "../../../apps/mcp/result.ts";
import { serve } from "../../../apps/server/mod.ts";
import type { Troupe } from "../../../mod.ts";
import { bin, folder, pathOf } from "../../plugins/mcp/support.ts";
import { IN_CHECKOUT } from "../../support/checkout.ts";
import { until } from "../../support/cli.ts";
import { Project, TROUPE } from "../../support/cli.ts";
import { team } from "./team.ts";

/** The official client on a transport, and a Troupe that sees the server's store. */
async function served(kind: "stdio" | "http", modern: boolean) {
  const files = folder();
  const store = join(files.dir, "runs.db");
  const troupe = await team(store);
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    (request) => handleMcpRequest(troupe, request),
  );
  const url = `http://127.0.0.1:${server.addr.port}/mcp`;
  const args = [
    "run",
    "-RWES",
    ...IN_CHECKOUT,
    pathOf("../../apps/mcp/stdio_server.ts"),
    store,
  ];
  const clients: any[] = [];
  const errors: Error[] = [];
  const connect = async () => {
    const info = { name: "test", version: "1" };
    const client: any = modern
      ? new ModernClient(info, { versionNegotiation: { mode: { pin: "2026-07-28" } } })
      : new Client(info);
    const [Http, Stdio] = modern
      ? [ModernHttp, ModernStdio]
      : [StreamableHTTPClientTransport, StdioClientTransport];
    client.onerror = (error: Error) => errors.push(error);
    clients.push(client);
    await client.connect(
      kind === "http" ? new Http(new URL(url)) : new Stdio({
        command: Deno.execPath(),
        args,
        env: Deno.env.toObject(),
        stderr: "ignore",
      }),
    );
    const call = (name: string, args?: object, options?: object): Promise<any> =>
      client.callTool({ name, arguments: args }, ...modern ? [options] : [undefined, options]);
    return { client, call };
  };
  return {
    ...await connect(),
    connect,
    troupe,
    url,
    errors,
    dir: files.dir,
    async [Symbol.asyncDispose]() {
      await Promise.all(clients.map((client) => client.close()));
      await troupe.close();
      await server.shutdown();
      files[Symbol.dispose]();
    },
  };
}

const statuses = async (troupe: Troupe) =>
  (await troupe.store.list({})).map(({ status }) => status).sort().join();
const reach = (troupe: Troupe, wanted: string) =>
  until(wanted, async () => await statuses(troupe) === wanted);

for (
  const [kind, era] of [["stdio", "legacy"], ["http", "legacy"], ["stdio", "modern"], [
    "http",
    "modern",
  ]] as const
) {
  Deno.test(`the official ${era} client works over ${kind}`, async (test) => {
    await using s = await served(kind, era === "modern");

    await test.step("each agent and workflow is a tool", async () => {
      const { tools } = await s.client.listTools();
      assert.deepEqual(tools.map(({ name }: any) => name), s.troupe.list().map(({ name }) => name));
      assert.deepEqual([tools[0].description, tools[0].inputSchema.required], ["Helps with orders", [
        "message",
      ]]);
    });
    await test.step("a call gives the answer, and a session goes on", async () => {
      await s.call("clerk", { message: "One", session_id: "c" });
      const { content, isError } = await s.call("clerk", {
        message: "Two",
        session_id: "c",
        variables: null,
      });
      assert.deepEqual([content, isError], [[{ type: "text", text: "Two (3)" }], false]);
    });
    await test.step("output and variables are structured", async () => {
      assert.deepEqual((await s.call("biller", { message: "json" })).structuredContent.output, {
        totalDue: 7,
      });
      const { content, structuredContent } = await s.call("double", { variables: { n: 4 } });
      assert.deepEqual([content[0].text, structuredContent.variables], ['{"n":8}', { n: 8 }]);
    });
    await test.step("progress is reported, and a tool's printing does no harm", async () => {
      const heard: any[] = [];
      await s.call("clerk", { message: "shout" }, { onprogress: (step: any) => heard.push(step) });
      assert.deepEqual(heard[0], { progress: 1, message: "clerk started" });
      assert.deepEqual(s.errors.filter((error) => error instanceof SyntaxError), []);
    });
    await test.step("a waiting run is explained, and a person can carry it on", async () => {
      const { content, isError, structuredContent: { run_id, waiting } } = await s.call("clerk", {
        message: "pay",
      });
      assert.deepEqual([isError, waiting[0].tool], [true, "pay"]);
      assert.ok(content[0].text.includes(`troupe approve ${run_id}`));
      assert.equal(await s.troupe.answer(run_id, { approved: true }).text(), "Paid (3)");
    });
    await test.step("a failed run, wrong arguments and an unknown name are each explained", async () => {
      const failures = [await s.call("test_error_handling"), await s.call("clerk", { query: "Hi" })];
      assert.ok(failures.every(({ isError }) => isError));
      assert.match(failures[0].content[0].text, /step_failed.*Out of stock/);
      assert.match(failures[1].content[0].text, /message: .*\n.*"query"/);
      await assert.rejects(s.call("nobody"), /no agent or workflow "nobody"/);
    });
  });

  Deno.test(`over ${kind}, a ${era} cancel ends only its own run, and leaving ends the rest`, async () => {
    await using s = await served(kind, era === "modern");
    const other = await s.connect();
    const cancel = new AbortController();
    // Both calls have the same request id.
    const cancelled = assert.rejects(s.call("clerk", { message: "hang" }, { signal: cancel.signal }));
    await reach(s.troupe, "running");
    const left = assert.rejects(other.call("clerk", { message: "hang" }));
    await reach(s.troupe, "running,running");
    cancel.abort();
    await reach(s.troupe, "cancelled,running");
    await other.client.close();
    await reach(s.troupe, "cancelled,cancelled");
    await Promise.all([cancelled, left]);
  });
}

Deno.test("each kind of wait is explained with the command that ends it", () => {
  const waiting = ["approval", "in_doubt", "question", "signal", "timer"]
    .map((kind) => ({ id: kind, kind, tool: "t", arguments: {} }));
  const { content }: any = toToolResult({ runId: "r", status: "waiting", waiting } as any);
  assert.deepEqual(
    content[0].text.split("\n").slice(1, -1).map((line: string) => /troupe (\w+) r/.exec(line)?.[1]),
    ["approve", "approve", "answer", "signal", undefined],
  );
});

Deno.test("a modern client works with the HTTP server", async () => {
  const troupe = await team();
  await using server = await serve(() => Promise.resolve(troupe), { port: 0 });
  const client = new ModernClient({ name: "test", version: "1" }, { versionNegotiation: { mode: "auto" } });
  await client.connect(new ModernHttp(new URL(`${server.url}/mcp`)));
  assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
  const { content } = await client.callTool({ name: "clerk", arguments: { message: "Hi" } }, {
    onprogress() {},
  });
  assert.deepEqual(content, [{ type: "text", text: "Hi (1)" }]);
  const left = assert.rejects(client.callTool({ name: "clerk", arguments: { message: "hang" } }));
  await reach(troupe, "completed,running");
  await client.close();
  await reach(troupe, "cancelled,completed");
  await left;
});

Deno.test("progress keeps coming while a model is silent", async () => {
  await using s = await served("http", true);
  const stop = new AbortController();
  const heard: string[] = [];
  const onprogress = ({ message }: any) => heard.push(message) > 1 && stop.abort();
  await assert.rejects(s.call("clerk", { message: "hang" }, { onprogress, signal: stop.signal }));
  assert.deepEqual(heard, ["clerk started", "clerk started"]);
});

Deno.test("a request that is not MCP is refused", async () => {
  await using troupe = await team();
  const headers = { accept: "application/json, text/event-stream", "content-type": "application/json" };
  const status = async (init: RequestInit) =>
    (await handleMcpRequest(troupe, new Request("http://127.0.0.1/mcp", init))).status;
  assert.equal(await status({ headers }), 405);
  assert.equal(await status({ method: "POST", headers, body: "{" }), 400);
  assert.equal(await status({ method: "POST", headers, body: "{}" }), 400);
  assert.equal(
    await status({ method: "POST", headers: { ...headers, "content-type": "text/plain" }, body: "{}" }),
    415,
  );
});

Deno.test("the official client works with the command", async () => {
  await using project = new Project({
    "agents.yaml": {
      plugins: ["noisy.mjs"],
      agents: [{ name: "sums", model: "local/rules", tools: ["calculator"] }],
    },
    "noisy.mjs":
      "console.log('Loading'); export default { name: 'noisy', onEvent: () => console.log('Heard') };",
  });
  const client = new Client({ name: "test", version: "1" });
  const errors: Error[] = [];
  client.onerror = (error: Error) => errors.push(error);
  const [command, ...args] = [...TROUPE, "mcp"];
  await client.connect(
    new StdioClientTransport({ command, args, cwd: project.dir, env: project.env, stderr: "ignore" }),
  );
  try {
    assert.deepEqual((await client.listTools()).tools.map(({ name }: any) => name), ["sums"]);
    const { content }: any = await client.callTool({
      name: "sums",
      arguments: { message: "What is 6 * 7?" },
    });
    assert.match(content[0].text, /42/);
    assert.deepEqual(errors, []);
  } finally {
    await client.close();
  }
});

Deno.test("the HTTP server passes the conformance scenarios for what it supports", async (test) => {
  using files = folder();
  const troupe = await team();
  await using server = await serve(() => Promise.resolve(troupe), { port: 0 });
  // The others need resources, prompts, logs, media, questions to the client, or streams that can be resumed.
  const scenarios = [
    "server-initialize",
    "ping",
    "tools-list",
    "tools-call-simple-text",
    "tools-call-error",
    "tools-call-with-progress",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
  ];
  for (const scenario of scenarios) {
    await test.step(scenario, async () => {
      const args = [...bin("conformance"), "server", "--url", `${server.url}/mcp`, "--scenario", scenario];
      const { code, stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: files.dir }).output();
      const report = new TextDecoder().decode(stdout);
      assert.equal(code, 0, report);
      assert.match(report, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
    });
  }
  assert.equal(await statuses(troupe), "completed,completed,failed");
});
