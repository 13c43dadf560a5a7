// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";
import { NotDoneError, OutcomeUnknownError } from "../../../mod.ts";
import { until } from "../../support/cli.ts";
import { NODE, nodeTest } from "../../support/node.ts";
import { direct, team } from "./support.ts";

const sdk = (path: string) => createRequire(import.meta.url)(`@modelcontextprotocol/sdk/server/${path}.js`);
const { McpServer } = sdk("mcp");
const { SSEServerTransport } = sdk("sse");
const { StreamableHTTPServerTransport } = sdk("streamableHttp");

/** The SDK's own server on loopback, with sessions. */
async function remote(kind: "http" | "sse") {
  const sessions = new Map<string, any>();
  const seen: { method: string; headers: any }[] = [];
  const calls: string[] = [];
  /** What stands between client and server, where it answers a call itself. */
  const gateway: { answer?: (response: any) => void } = {};
  const connect = (transport: any) => {
    const mcp = new McpServer({ name: "remote", version: "1" });
    mcp.registerTool(
      "hello",
      {},
      () => (calls.push("hello"), { content: [{ type: "text", text: "Hello." }] }),
    );
    mcp.registerTool("hang", {}, () => (calls.push("hang"), new Promise(() => {})));
    return mcp.connect(transport);
  };
  const server = createServer(async (request, response) => {
    const { method, headers, url } = request;
    seen.push({ method: method!, headers });
    if (headers.authorization?.includes("wrong")) {
      return response.writeHead(401).end(`Bad: ${headers.authorization}`);
    }
    const id = headers["mcp-session-id"] as string ??
      new URL(url!, "http://127.0.0.1").searchParams.get("sessionId");
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    const body: any = method === "POST" ? await json(request) : undefined;
    if (body?.method === "tools/call" && gateway.answer) {
      return (calls.push("gateway"), gateway.answer(response));
    }
    if (kind === "sse") {
      if (id) return sessions.get(id).handlePostMessage(request, response, body);
      if (method !== "GET") return response.writeHead(405).end();
      const transport = new SSEServerTransport("/messages", response);
      sessions.set(transport.sessionId, transport);
      return connect(transport);
    }
    const transport: any = sessions.get(id) ?? new StreamableHTTPServerTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (id: string) => sessions.set(id, transport),
    });
    if (!id) await connect(transport);
    await transport.handleRequest(request, response, body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as any).port}/mcp`;
  const stop = () => void (server.close(), server.closeAllConnections());
  return {
    url,
    sessions,
    seen,
    calls,
    gateway,
    stop,
    cut: () => server.closeAllConnections(),
    [Symbol.dispose]: stop,
  };
}

for (const [kind, transport] of [["http", undefined], ["sse", "sse"], ["sse", undefined]] as const) {
  Deno.test(`a server on ${kind} works, ${transport ? "named" : "detected"}, and gets its headers`, async () => {
    using server = await remote(kind);
    await using t = await team({
      s: { url: server.url, transport, headers: { "X-Team": "blue", Authorization: "" } },
    });
    assert.equal(await t.call("s__hello"), "Hello.");
    assert.ok(
      server.seen.every(({ headers }) => headers["x-team"] === "blue" && !("authorization" in headers)),
    );
  });
}

Deno.test("a forgotten session is replaced, the call runs once, and closing ends the session", async () => {
  using server = await remote("http");
  await using t = await team({ s: { url: server.url } });
  await t.offered();
  server.sessions.clear();
  assert.equal(await t.call("s__hello"), "Hello.");
  assert.deepEqual(server.calls, ["hello"]);
  await t.troupe.close();
  const ended = server.seen.filter(({ method }) => method === "DELETE").map(({ headers }) =>
    headers["mcp-session-id"]
  );
  assert.ok(ended.includes([...server.sessions.keys()][0]));
});

for (const kind of ["http", "sse"] as const) {
  Deno.test(`a server on ${kind} that dies fails the call without waiting for its timeout`, async () => {
    using server = await remote(kind);
    await using t = await team({ s: { url: server.url } });
    const answer = t.call("s__hang");
    await until("the call", () => server.calls.length);
    server.stop();
    assert.match(await answer, /^Error: The MCP server "s"/);
  });
}

Deno.test("an SSE stream that breaks is replaced by a new session", async () => {
  using server = await remote("sse");
  await using t = await team({ s: { url: server.url, transport: "sse" } });
  const answer = t.call("s__hang");
  await until("the call", () => server.calls.length);
  server.cut();
  await answer;
  assert.equal(await t.call("s__hello"), "Hello.");
  assert.equal(server.sessions.size, 2);
});

Deno.test("a refusal, a bad address and a bad header are each named, without the credential", async () => {
  using server = await remote("http");
  await using t = await team({
    locked: { url: server.url, headers: { Authorization: "Bearer wrong-token-123" }, optional: true },
    bare: { url: server.url.replace("http://", ""), optional: true },
    pasted: { url: server.url, headers: { "X-Key": "one\ntwo" }, optional: true },
  });
  assert.deepEqual(await t.offered(), []);
  const said = t.warnings.join("\n");
  assert.match(said, /"locked" cannot be reached: HTTP 401.*\[redacted\]/);
  assert.match(said, /"bare" cannot be reached: its url must start with http/);
  assert.match(said, /"pasted" cannot be reached: its header "X-Key" must be one line/);
  assert.doesNotMatch(said, /wrong-token/);
});

for (const kind of ["http", "sse"] as const) {
  Deno.test(`on ${kind}, a call is sent once, and is in doubt unless it was refused`, async () => {
    using server = await remote(kind);
    await using s = direct({ url: server.url, transport: kind });
    const answers: [string, boolean, (response: any) => void][] = [
      ...[400, 403, 404, 408, 429, 500, 502, 504].map((
        status,
      ): any => [
        `HTTP ${status}`,
        status === 408 || status >= 500,
        (response: any) => response.writeHead(status).end(),
      ]),
      ["a reset", true, (response) => response.destroy()],
    ];
    if (kind === "http") {
      const stream = { "content-type": "text/event-stream" };
      answers.push(["an empty stream", true, (response) => response.writeHead(200, stream).end(": hi\n\n")]);
      answers.push(["a page", true, (response) => response.writeHead(200).end("<html>")]);
    }
    for (const [what, inDoubt, answer] of answers) {
      server.gateway.answer = answer;
      const error = await s.call("hello").then(() => assert.fail(what), (error) => error);
      assert.equal(error instanceof OutcomeUnknownError, inDoubt, `${what}: ${error.message}`);
      assert.equal(error instanceof NotDoneError, !inDoubt, what);
      assert.deepEqual(server.calls.splice(0), ["gateway"], what);
    }
  });
}

Deno.test("a call to a server that has gone says that nothing happened", async () => {
  using server = await remote("http");
  await using s = direct({ url: server.url });
  await s.list();
  server.stop();
  await assert.rejects(s.call("hello"), NotDoneError);
});

nodeTest("on Node, a server is reached through HTTP_PROXY, and a refused connection is named", async () => {
  using server = await remote("http");
  using gone = await remote("http");
  gone.stop();
  const { host, port } = new URL(server.url);
  const tunnels = new Set();
  const proxy = createServer().on("connect", (request, client) => {
    tunnels.add(request.url);
    const upstream = connect(Number(port), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("error", () => {}).on("close", () => upstream.destroy());
    client.pipe(upstream).on("error", () => {}).pipe(client);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const script = `
    import { createTroupe } from ${JSON.stringify(import.meta.resolve("../../../mod.ts"))};
    import { scripted } from ${JSON.stringify(import.meta.resolve("../../../testing/mod.ts"))};
    const script = scripted([{ calls: [["s__hello"], ["get"]] }, "done"]);
    const troupe = await createTroupe({ mcpServers: { s: { url: "${server.url}" } }, plugins: [script] });
    const get = { name: "get", description: "Gets", readOnly: true, run: () => fetch("${gone.url}") };
    await troupe.run(troupe.agent({ name: "a", model: script.model, tools: ["s", get] }), "Go").text();
    console.log(JSON.stringify(script.requests[1].messages));
    await troupe.close();`;
  const proxied = [`http_proxy=http://127.0.0.1:${(proxy.address() as any).port}`, "no_proxy="];
  try {
    const { stdout } = await promisify(execFile)("env", [
      ...proxied,
      ...NODE,
      "--input-type=module",
      "-e",
      script,
    ]);
    assert.match(stdout, /Hello\..*fetch failed \(connect ECONNREFUSED/);
    assert.deepEqual([...tunnels], [host]);
  } finally {
    await new Promise((resolve) => proxy.close(resolve));
  }
});
