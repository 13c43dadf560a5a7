import assert from "node:assert/strict";
import { dynamicTool, jsonSchema, tool, zodSchema } from "ai";
import { z } from "zod";
import { createTroupe } from "../../../mod.ts";
import { fromAiSdkTools } from "../../../plugins/adapters/mod.ts";
import { scripted } from "../../../testing/mod.ts";

const amount = z.object({ amount: z.number() });

/** Runs an agent that makes the calls, and approves any that waits. */
async function call(tools, calls, toolsContext?) {
  const script = scripted([{ calls }, "done"]);
  const events = [];
  await using troupe = await createTroupe({
    plugins: [script, { name: "spy", onEvent: (event) => void events.push(event) }],
    defaultModel: script.model,
  });
  troupe.agent({ name: "clerk", tools: fromAiSdkTools(tools, toolsContext) });
  const { runId, waiting } = await troupe.run("clerk", "go").result;
  if (waiting.length) await troupe.answer(runId, { approved: true }).result;
  const results = script.requests[1].messages.filter(({ role }) => role === "tool").map(({ content }) =>
    content
  );
  return { results, waiting, events, specs: script.requests[0].tools };
}

Deno.test("each kind of inputSchema is shown to the model, and checks the arguments", async () => {
  const plain = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
  for (const inputSchema of [amount, zodSchema(amount), jsonSchema(plain), () => jsonSchema(plain)]) {
    const double = dynamicTool({
      description: "Doubles",
      inputSchema,
      execute: ({ amount }) => ({ is: 2 * amount }),
    });
    const { results, specs } = await call({ double }, [["double", { amount: 2 }], ["double", {
      amount: "x",
    }]]);
    assert.partialDeepStrictEqual(specs, [{ name: "double", description: "Doubles", parameters: plain }]);
    assert.equal(results[0], '{"is":4}');
    assert.match(results[1], /^Error: The arguments of double are wrong/);
  }
});

Deno.test("needsApproval makes a call wait, and the tool gets its context, a key and a signal", async () => {
  const seen = [];
  const pay = tool({
    description: ({ context }) => `Pays up to ${context.most}`,
    inputSchema: amount,
    needsApproval: ({ amount }, { context }) => Promise.resolve(amount > context.most),
    execute: (_input, options) => void seen.push(options),
  });
  const calls = [["pay", { amount: 1 }], ["pay", { amount: 9 }]];
  const { waiting, specs } = await call({ pay }, calls, { pay: { most: 5 } });
  assert.deepEqual([specs[0].description, waiting.map((wait) => wait.arguments)], ["Pays up to 5", [{
    amount: 9,
  }]]);
  assert.equal(new Set(seen.map(({ toolCallId }) => toolCallId)).size, 2);
  assert.ok(
    seen.every(({ abortSignal, context }) => abortSignal instanceof AbortSignal && context.most === 5),
  );
  const always = tool({ inputSchema: amount, needsApproval: true, execute: () => "ok" });
  assert.equal((await call({ always }, [["always", { amount: 1 }]])).waiting.length, 1);
});

Deno.test("an async iterable's values are progress, and its last is the result", async () => {
  const count = tool({
    inputSchema: z.object({}),
    execute: () => ReadableStream.from([{ at: 1 }, { at: 2 }]),
  });
  const shown = { ...count, toModelOutput: ({ output }) => ({ type: "text", value: `At ${output.at}` }) };
  const { results, events } = await call({ count, shown }, [["count"], ["shown"]]);
  assert.deepEqual(results, ['{"at":2}', "At 2"]);
  const progress = events.filter((event) => event.type === "tool.progress" && event.tool === "count");
  assert.deepEqual(progress.map(({ value }) => value), [{ at: 1 }, { at: 2 }]);
});

Deno.test("toModelOutput gives the model text, JSON, errors and files", async () => {
  const content = (...value) => ({ type: "content", value });
  const png = "iVBORw0KGgo=";
  const image = { type: "image", mediaType: "image/png", data: png };
  const cases = [
    [{ type: "json", value: { a: 1 } }, '{"a":1}'],
    [{ type: "error-text", value: "No stock" }, "Error: No stock"],
    [{ type: "error-json", value: { code: 4 } }, 'Error: {"code":4}'],
    [{ type: "execution-denied", reason: "Closed" }, "Error: Closed"],
    [content({ type: "text", text: "Hi" }, { type: "image-data", mediaType: "image/png", data: png }), [{
      type: "text",
      text: "Hi",
    }, image]],
    [
      content({
        type: "file",
        mediaType: "application/pdf",
        filename: "a.pdf",
        data: { type: "data", data: new TextEncoder().encode("%PDF-") },
      }),
      [{ type: "pdf", mediaType: "application/pdf", data: btoa("%PDF-"), name: "a.pdf" }],
    ],
    [content({ type: "file-data", mediaType: "text/csv", data: btoa("a,b") }), "a,b"],
    [
      content({ type: "image-url", url: "https://example.com/a.png" }),
      "[A file at https://example.com/a.png]",
    ],
    [
      content({ type: "file-data", mediaType: "audio/wav", data: png }),
      "[A part of type audio/wav cannot be shown.]",
    ],
  ];
  const show = tool({
    inputSchema: amount,
    execute: () => "raw",
    toModelOutput: ({ input }) => cases[input.amount][0],
  });
  const { results } = await call({ show }, cases.map((_case, amount) => ["show", { amount }]));
  assert.deepEqual(results, cases.map(([, expected]) => expected));
});

Deno.test("a tool with no execute is refused by name", () => {
  assert.throws(() => fromAiSdkTools({ ask: tool({ inputSchema: amount }) }), /"ask" has no execute/);
});
