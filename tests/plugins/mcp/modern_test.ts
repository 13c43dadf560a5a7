// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { McpServer } from "@modelcontextprotocol/server";
import { InputRequired, OutcomeUnknownError } from "../../../mod.ts";
import { until } from "../../support/cli.ts";
import { serveShop, shop } from "./modern_server.ts";
import { direct, pathOf, team } from "./support.ts";

const program = (legacy: string, delay = 0) => ({
  command: Deno.execPath(),
  args: [
    "run",
    "-A",
    "--config",
    pathOf("../../deno.json"),
    pathOf("modern_server.ts"),
    legacy,
    String(delay),
  ],
});
const form = (properties: object) => (
  {
    message: "Which?",
    requestedSchema: { type: "object", properties, required: Object.keys(properties).slice(0, 1) },
  }
);

/** The question that a call ends with, as a store would give it back. */
async function questionOf(call: Promise<unknown>) {
  const error = await call.then((result) => assert.fail(`It gave ${result}`), (error) => error);
  if (!(error instanceof InputRequired)) throw error;
  return JSON.parse(JSON.stringify(error.question));
}

for (const kind of ["stdio", "http"]) {
  Deno.test(`a modern server works over ${kind}`, async (test) => {
    await using server = serveShop();
    const settings = kind === "http" ? { url: server.url } : program("serve");
    await using s = direct(settings);

    await test.step("in its own revision, from one start, with its instructions", async () => {
      assert.equal(await s.call("era"), "modern");
      assert.equal(s.lines("pids").length, kind === "stdio" ? 1 : 0);
      assert.equal(await s.instructions(), "Prices are in euros.");
    });
    await test.step("with an argument that must also be a header", async () => {
      assert.equal(await s.call("stock", { region: "north" }), "3 in north");
    });
    await test.step("a tool that it adds is listed", async () => {
      await s.call("grow");
      await until("the tool", async () => (await s.list()).some(({ name }) => name === "s__grown"));
    });
    await test.step("its resources and templates are listed and read", async () => {
      assert.deepEqual(JSON.parse(JSON.stringify(await s.call("list_resources"))), {
        resources: [{ uri: "shop://terms", name: "terms", mime_type: "text/plain" }],
      });
      assert.equal(
        (await s.call("list_resources", { templates: true })).resources[0].uri,
        "shop://orders/{id}",
      );
      assert.equal(await s.call("read_resource", { uri: "shop://orders/7" }), "shop://orders/7\nOrder 7");
      await assert.rejects(s.call("read_resource", { uri: "shop://none" }), /shop:\/\/none/);
    });
    await test.step("its questions are asked in turn, and another client finishes the call", async () => {
      const args = { requests: { a: form({ name: { type: "string" } }), b: form({}) } };
      const first = await questionOf(s.call("ask", args));
      await using other = direct(settings);
      const second = await questionOf(
        other.call("ask", args, { answer: { value: "Ada", state: first.state } }),
      );
      assert.deepEqual(
        JSON.parse(await other.call("ask", args, { answer: { value: "no", state: second.state } })),
        {
          state: "order-7",
          a: { action: "accept", content: { name: "Ada" } },
          b: { action: "decline" },
        },
      );
    });
  });
}

Deno.test("a modern server that starts too slowly to be told from a legacy one is started again", async () => {
  await using s = direct({ ...program("reject", 4_200), timeoutMs: 12_000 });
  assert.equal(await s.call("era"), "modern");
  assert.equal(s.lines("pids").length, 2);
});

Deno.test("an answer is read as its form wants it, and one that does not fit is asked again", async () => {
  await using server = serveShop();
  await using s = direct({ url: server.url });
  const sizes = { type: "string", oneOf: [{ const: "s", title: "Small" }, { const: "l", title: "Large" }] };
  const two = form({ n: { type: "integer" }, note: { type: "string", default: "none" } });
  const cases: [any, object, unknown, unknown, unknown][] = [
    [
      form({ n: { type: "integer", description: "How many" } }),
      { question: "Which?\nHow many" },
      "1234567890123456789",
      " 3",
      { n: 3 },
    ],
    [form({ ok: { type: "boolean" } }), { choices: ["yes", "no"] }, "maybe", "No", { ok: false }],
    [form({ size: sizes }), { choices: ["Small", "Large"] }, "huge", "large", { size: "l" }],
    [form({ code: { type: "string" } }), {}, { cod: "x" }, "007", { code: "007" }],
    [
      form({ all: { type: "array", items: { type: "string", enum: ["a", "b"] } } }),
      { choices: ["a", "b"] },
      "c",
      "a, b",
      { all: ["a", "b"] },
    ],
    [two, { schema: two.requestedSchema }, "2", '{"n":2}', { n: 2, note: "none" }],
    [
      { mode: "url", message: "Pay.", url: "https://pay.example/7" },
      {
        question: "Pay.\nOpen https://pay.example/7 and answer yes when you are done.",
        choices: ["yes", "no"],
      },
      "later",
      "yes",
      undefined,
    ],
  ];
  for (const [request, expected, bad, good, content] of cases) {
    const call = (answer?: any) => s.call("ask", { requests: { q: request } }, { answer });
    const { state, ...asked } = await questionOf(call());
    assert.deepEqual(asked, { question: "Which?", ...expected });
    const again = await questionOf(call({ value: bad, state }));
    assert.match(again.question, /^That answer does not fit/);
    const { q } = JSON.parse(await call({ value: good, state: again.state }));
    assert.deepEqual([q.action, q.content], ["accept", content]);
  }
  assert.equal(await s.call("ask", { requests: {} }), '{"state":"order-7"}');
});

Deno.test("a call to a server that has gone was surely not made", async () => {
  const server = serveShop();
  await using s = direct({ url: server.url });
  await s.list();
  await server.stop();
  // A call on a kept connection that has just closed is rightly in doubt, so use those up.
  for (let count = 0; count < 8; count++) await assert.rejects(fetch(server.url));
  await assert.rejects(s.call("era"), (error: Error) => {
    return !(error instanceof OutcomeUnknownError) && /refused/i.test(error.message);
  });
});

Deno.test("resource tools come only with resources, and give way to the server's own", async () => {
  const bare = () =>
    new McpServer({ name: "bare", version: "1" }, { capabilities: { tools: {}, resources: {} } });
  await using empty = serveShop(undefined, bare);
  await using own = serveShop(undefined, (era) => {
    const server = shop(era);
    server.registerTool("read_resource", {}, () => ({ content: [{ type: "text", text: "Mine" }] }));
    return server;
  });
  await using t = await team({ empty: { url: empty.url }, own: { url: own.url } });
  assert.deepEqual((await t.offered()).filter((name) => name.includes("resource")), [
    "own__read_resource",
    "own__list_resources",
  ]);
  assert.equal(await t.call("own__read_resource"), "Mine");
});

Deno.test("a run that was recorded without resource tools replays where the server has them", async () => {
  await using before = serveShop(undefined, () => {
    const server = new McpServer({ name: "shop", version: "1" });
    server.registerTool("era", {}, () => ({ content: [{ type: "text", text: "before" }] }));
    return server;
  });
  await using after = serveShop();
  await using first = await team({ s: { url: before.url } });
  await using second = await team({ s: { url: after.url } });
  const { runId } = await first.start("s__era").result;
  assert.ok((await second.offered()).includes("s__read_resource"));
  assert.equal(await second.troupe.replay(await first.troupe.runs.export(runId)).text(), "before");
});

Deno.test("a process ends after close, though the garbage was collected while it listened to a server", async () => {
  await using server = serveShop();
  const program = `
    import { createTroupe } from "${import.meta.resolve("../../../mod.ts")}";
    await using troupe = await createTroupe({ env: {}, mcpServers: { shop: { url: "${server.url}" } } });
    const buyer = troupe.agent({ name: "buyer", model: "local/rules", tools: ["shop"] });
    console.log((await troupe.run(buyer, "Hello").result).status);
    for (const _ of [1, 2]) await new Promise((resolve) => setTimeout(resolve, 50)).then(gc);`;
  const args = ["eval", "--v8-flags=--expose-gc", program];
  const { stdout } = await promisify(execFile)(Deno.execPath(), args, { timeout: 60_000 });
  assert.equal(stdout, "completed\n");
});
