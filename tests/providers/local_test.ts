import { Validator } from "@cfworker/json-schema";
import assert from "node:assert/strict";
import { assistant, call, listener, providersWith, requestOf, result, tool, user } from "./support.ts";

const local = providersWith().get("local");
const TOOLS = ["calculator", "convert_units", "get_time", "word_count"].map((name) => tool(name));

async function ask(question: string, request = {}) {
  const { heard, stream } = listener();
  const reply = await local.stream(
    requestOf({ model: "rules", messages: [user(question)], tools: TOOLS, ...request }),
    stream,
  );
  assert.equal(heard.text, reply.text);
  return { ...reply, calls: reply.toolCalls.map((each) => [each.name, each.arguments]) };
}

Deno.test("arithmetic is found in a sentence, in symbols or in words", async () => {
  const expressions = {
    "What is (17 + 4) * 3?": "(17 + 4) * 3",
    "Order 66, please: -2**10 - 1.": "-2**10 - 1",
    "what's 1,200 divided by 8 plus 1": "1200 / 8 + 1",
    "15% of 80": "15 / 100 * 80",
    "6 x 7": "6 * 7",
    "The square root of 144.": "sqrt(144)",
    "max(3, 4) * pi": "max(3, 4) * pi",
    "Work it out (it is 2 + 2)": "2 + 2",
  };
  for (const [question, expression] of Object.entries(expressions)) {
    assert.deepEqual((await ask(question)).calls, [["calculator", { expression }]]);
  }
  assert.equal((await ask("1+1", { tools: [tool("calculate")] })).calls[0][0], "calculate");
});

Deno.test("units, times and word counts go to their tools", async () => {
  const expected = {
    "Convert -40 degrees F to C": ["convert_units", { value: -40, from_unit: "F", to_unit: "C" }],
    "How many miles are in 5 km?": ["convert_units", { value: 5, from_unit: "km", to_unit: "miles" }],
    "What time is it?": ["get_time", {}],
    "What time is it in New York?": ["get_time", { timezone: "America/New_York" }],
    "What is the time at UTC-3:30?": ["get_time", { utc_offset: -3.5 }],
    'How many words are in "one two three"?': ["word_count", { text: "one two three" }],
    "Count the words in this: a b": ["word_count", { text: "a b" }],
  };
  for (const [question, call] of Object.entries(expected)) {
    assert.deepEqual((await ask(question)).calls, [call]);
  }
  assert.deepEqual(
    (await ask("What time is it in Paris?", { tools: [tool("timestamp")] }))
      .calls,
    [["timestamp", {}]],
  );
});

Deno.test("results are reported as the tools gave them, under the label", async () => {
  const [sum, clock] = [call("a", "calculator", { expression: "2 + 2" }), call("b", "get_time")];
  const messages = [
    user("2 + 2"),
    assistant("", [sum, clock]),
    result(sum, "5"),
    result(clock, "Stopped", true),
  ];
  const { text, calls, usage } = await ask("", { messages });
  assert.match(text, /^2 \+ 2 = 5\nget_time failed: Stopped\n\n.*not a language model/);
  assert.deepEqual([calls, (await local.describe!("rules")).cost!(usage)], [[], 0]);
});

Deno.test("it says what it cannot do", async () => {
  for (const question of ["Write a poem", "It was on 2026-12-25", "I have 3 cats", "1 ".repeat(100_000)]) {
    assert.match((await ask(question)).text, /^I cannot answer.*\n\n.*not a language model/);
  }
  assert.match((await ask("2 + 2", { tools: [tool("other")] })).text, /calculator tool/);
  assert.deepEqual((await ask("2 + 2", { toolChoice: "none" })).calls, []);
  await assert.rejects(ask("Hi", { model: "llama3" }), {
    code: "provider_rejected",
    message: /local\/rules/,
  });
});

Deno.test("a question goes to the agent that fits it, and is not passed on twice", async () => {
  const tools = [tool("transfer_to_billing", {}, "Refunds and invoices."), tool("handoff_to_mathematician")];
  assert.deepEqual((await ask("I want a refund", { tools })).calls, [["transfer_to_billing", {}]]);
  assert.deepEqual((await ask("2 + 2", { tools })).calls, [["handoff_to_mathematician", { query: "2 + 2" }]]);
  assert.deepEqual((await ask("Sing", { tools })).calls, []);

  const transfer = call("a", "transfer_to_billing");
  const messages = [user("Refund 2 * 8"), assistant("", [transfer]), result(transfer, "Transferred")];
  assert.deepEqual((await ask("", { tools, messages })).calls, []);
  assert.deepEqual((await ask("", { messages })).calls, [["calculator", { expression: "2 * 8" }]]);
});

Deno.test("an answer takes the shape of a schema, with the tool's number in it", async () => {
  const properties = {
    total: { type: "integer" },
    share: { type: "number", exclusiveMinimum: 0, maximum: 1 },
    note: { type: "string", maxLength: 10 },
    day: { type: "string", format: "date" },
    mood: { enum: ["glad", "sad"] },
    kind: { const: "sum" },
    currency: { type: "string", default: "EUR" },
    done: { type: "boolean" },
    tags: { type: "array", items: { type: "string" }, minItems: 2 },
    chain: { $ref: "#/$defs/link" },
  };
  const next = { anyOf: [{ $ref: "#/$defs/link" }, { type: "null" }] };
  const link = { type: "object", properties: { next }, required: ["next"] };
  const outputSchema = { type: "object", properties, required: Object.keys(properties), $defs: { link } };
  const sum = call("a", "calculator", { expression: "7 * 9" });
  const { text } = await ask("", {
    outputSchema,
    messages: [user("7 * 9"), assistant("", [sum]), result(sum, "63")],
  });
  assert.deepEqual(new Validator(outputSchema as never).validate(JSON.parse(text)).errors, []);
  assert.equal(JSON.parse(text).total, 63);
});
