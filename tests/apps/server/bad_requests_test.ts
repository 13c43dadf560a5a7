import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import * as fc from "fast-check";
import { served } from "./support.ts";

const EXECUTE = "/agents/clerk/execute";
const TOO_MUCH = JSON.stringify({ message: "x".repeat(10 * 1024 * 1024) });

Deno.test("each bad request gets its status and a detail that names the cause, and starts no run", async (t) => {
  await using server = await served();
  const { http, raw, troupe, errors } = server;
  const typed = (type) => ({ headers: { "content-type": type } });
  const cases: [string, number, RegExp, string, unknown?, object?][] = [
    ["cut-off JSON", 400, /not JSON/, EXECUTE, {}, { body: '{"message":' }],
    ["an empty body", 400, /not JSON/, EXECUTE, {}, { body: "" }],
    ["Latin-1", 400, /UTF-8/, EXECUTE, {}, { body: new Uint8Array([0x22, 0xe9, 0x22]) }],
    ["a form", 415, /application\/json/, EXECUTE, {}, typed("application/x-www-form-urlencoded")],
    ["a look-alike type", 415, /application\/json/, EXECUTE, {}, typed("text/plain; application/json")],
    ["no type", 415, /application\/json/, EXECUTE, undefined, {
      method: "POST",
      body: new Uint8Array([123, 125]),
    }],
    ["over 10 MB", 413, /10 MB/, EXECUTE, {}, { body: TOO_MUCH }],
    ["over 10 MB in chunks", 413, /10 MB/, EXECUTE, {}, {
      body: ReadableStream.from([new TextEncoder().encode(TOO_MUCH)]),
    }],
    ["over 10 MB to MCP", 413, /10 MB/, "/mcp", {}, { body: TOO_MUCH }],
    ["a list", 422, /^body: .*object/, EXECUTE, []],
    ["null", 422, /^body: .*object/, EXECUTE, null],
    ["no message", 422, /^message: /, EXECUTE, {}],
    ["a blank message", 422, /^message: Must not be empty/, EXECUTE, { message: " \n" }],
    ["a misspelt field", 422, /^sessionId: Unknown field/, EXECUTE, { message: "hi", sessionId: "s" }],
    ["a NUL in an id", 422, /^session_id: /, EXECUTE, { message: "hi", session_id: "a\0" }],
    ["variables as a list", 422, /^variables: /, "/workflows/count/run", { variables: [] }],
    ["no steps", 422, /^max_steps: /, "/workflows/count/run/stream", { max_steps: 0 }],
    ["too many steps", 422, /^max_steps: /, "/workflows/count/run", { max_steps: 1001 }],
    ["endless nesting", 422, /nested/, EXECUTE, {}, { body: "[".repeat(50_000) + "]".repeat(50_000) }],
    ["a swarm of tiny values", 413, /100,000 values/, EXECUTE, {
      variables: { all: Array(100_001).fill(0) },
    }],
    ["approval as text", 422, /^approved: /, "/runs/r/approvals/w", { approved: "false" }],
    ["an unknown status", 422, /^status: /, "/runs?status=done"],
    ["a negative page", 422, /^limit: /, "/runs?limit=-1"],
    ["an odd event id", 422, /^last-event-id: /, "/runs/r/events", undefined, {
      headers: { "last-event-id": "x" },
    }],
    ["a chat with no messages", 422, /^messages: /, "/v1/chat/completions", { model: "clerk", messages: [] }],
    ["an unknown agent", 404, /clerk, editor/, "/agents/clerc/execute/stream", { message: "hi" }],
    ["a workflow as an agent", 404, /no agent "review"/, "/agents/review"],
    ["a name from the prototype", 404, /no workflow/, "/workflows/constructor/run", {}],
    ["a function", 404, /no agent or workflow "bump"/, "/runs", { name: "bump" }],
    ["an unknown run's events", 404, /no run "r"/, "/runs/r/events"],
    ["an unknown run's cancel", 404, /no run "r"/, "/runs/r/cancel", {}],
    ["a NUL in the path", 404, /control character/, "/runs/a%00"],
    ["a broken escape", 404, /no run/, "/runs/%E0%A4%A"],
  ];
  for (const [name, status, detail, path, body, init] of cases) {
    await t.step(name, async () => {
      const reply = await http(path, body, init);
      assert.equal(reply.status, status);
      assert.match(reply.body.detail, detail);
    });
  }
  const [nowhere, wrongMethod] = [await raw("/nowhere"), await raw("/runs", {}, { method: "PUT" })];
  assert.deepEqual([nowhere.status, (await nowhere.json()).code], [404, "not_found"]);
  assert.deepEqual([
    (await wrongMethod.json()).code,
    wrongMethod.headers.get("allow"),
  ], ["method_not_allowed", "POST, GET"]);
  assert.deepEqual([await troupe.runs.list(), errors], [[], []]);
});

Deno.test("a body as Windows tools send it is read", async () => {
  await using server = await served();
  const init = {
    body: '\uFEFF{\r\n"message": "é"\r\n}\r\n',
    headers: { "content-type": "Application/JSON; charset=UTF-8" },
  };
  assert.equal((await server.http(EXECUTE, {}, init)).body.response, "Heard é (1)");
});

Deno.test("no JSON in any field is a fault of the server's", async () => {
  await using server = await served();
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: "binary" }));
  const keys = ["message", "variables", "session_id", "user_id", "max_steps"];
  const turn = fc.record({ role: fc.constantFrom("user", "system", "assistant", "tool"), content: value });
  const asks = fc.oneof(
    fc.tuple(
      fc.constantFrom(EXECUTE, "/workflows/count/run"),
      fc.dictionary(fc.constantFrom(...keys), value, { maxKeys: 2 }),
    ),
    fc.tuple(
      fc.constant("/v1/chat/completions"),
      fc.record({ model: fc.constant("clerk"), messages: fc.array(turn, { maxLength: 3 }) }),
    ),
  );
  await fc.assert(
    fc.asyncProperty(
      asks,
      async ([path, body]) => [200, 422].includes((await server.http(path, body)).status),
    ),
    { seed: 7, numRuns: 150 },
  );
  assert.deepEqual(server.errors, []);
});

Deno.test("broken HTTP and a body that stops half way leave the server and its runs alone", async () => {
  await using server = await served();
  const running = await server.submit("clerk", "hang");
  const head = `POST ${EXECUTE} HTTP/1.1\r\nContent-Type: application/json\r\n`;
  for (
    const text of [
      "nonsense\r\n\r\n",
      `${head}Host: localhost\r\nContent-Length: 99\r\n\r\n{"mess`,
      `${head}Host: a b\r\n\r\n`,
    ]
  ) {
    const socket = connect(Number(new URL(server.url).port), "127.0.0.1").on("error", () => {});
    await once(socket.resume().end(text), "close");
  }
  assert.equal((await server.http(EXECUTE, { message: "hi" })).status, 200);
  await server.reaches(running, "running");
  assert.deepEqual(server.errors, []);
});

Deno.test("brackets, commas and quotes inside text count for nothing", async () => {
  await using server = await served();
  const message = '\\"' + "[,".repeat(100_001);
  assert.equal((await server.http(EXECUTE, { message })).status, 200);
});
