import assert from "node:assert/strict";
import { z } from "zod";
import { LLMProviderError, tool } from "../../../mod.ts";
import {
  afterTool,
  callsThenDone,
  lastText,
  probe,
  resultsIn,
  teamWith,
  textsOf,
  until,
  untilAborted,
} from "../../support/team.ts";

const ORDER = {
  type: "object",
  properties: { order: { type: "integer" } },
  required: ["order"],
};

Deno.test("an agent runs its calls, and answers once it has their results", async () => {
  await using team = await teamWith([{
    text: "Let me see. ",
    calls: [["calculator", { expression: "6 * 7" }]],
  }, "It is 42."]);
  const run = team.run(
    team.member("a", { tools: ["calculator"], outputKey: "answer" }),
    "6 * 7?",
    { runId: "r" },
  );
  const events = await Array.fromAsync(run);

  assert.deepEqual(await run.result, {
    runId: "r",
    sessionId: null,
    status: "completed",
    content: "It is 42.",
    output: null,
    stopReason: "end_turn",
    stepCount: 2,
    messageCount: 4,
    variables: { answer: "It is 42." },
    toolsUsed: ["calculator"],
    usage: {
      modelCalls: 2,
      inputTokens: 20,
      outputTokens: 10,
      cachedTokens: 0,
      costUsd: null,
    },
    waiting: [],
    error: null,
  });
  assert.deepEqual(resultsIn(team.requests[1]), ["42"]);
  assert.deepEqual(
    events.map(({ type }) => type).filter((type, index, all) => type !== all[index - 1]),
    [
      "run.started",
      "step.started",
      "text.delta",
      "model.completed",
      "tool.started",
      "tool.completed",
      "text.delta",
      "model.completed",
      "step.completed",
      "run.completed",
    ],
  );
  const seqs = events.flatMap(({ seq }) => seq ?? []);
  assert.deepEqual(seqs, [...new Set(seqs)].sort((a, b) => a - b));
});

Deno.test("calls run at once, and their results keep the order of the calls", async () => {
  const fastDone = Promise.withResolvers();
  const slow = probe("slow", {
    run: () => fastDone.promise.then(() => "slow"),
  });
  const fast = probe("fast", { run: () => "fast" });
  await using team = await teamWith(callsThenDone(["slow"], ["fast"]));
  const onEvent = (event) => event.type === "tool.completed" && fastDone.resolve();
  await team.run(team.member("a", { tools: [slow, fast] }), "go", { onEvent })
    .text();
  assert.deepEqual(resultsIn(team.requests[1]), ["slow", "fast"]);
});

Deno.test("an unknown tool, wrong arguments, a throw and a timeout are results that the model sees", async () => {
  const refund = probe("refund", { parameters: ORDER });
  const broken = probe("broken", {
    run: () => Promise.reject(new Error("the till is shut")),
  });
  const stuck = probe("stuck", {
    idempotent: true,
    timeoutMs: 5,
    run: (_args, { signal }) => untilAborted(signal),
  });
  await using team = await teamWith(
    callsThenDone(["refnud"], ["refund", { order: "x" }], ["broken"], [
      "stuck",
    ]),
  );
  const run = team.run(
    team.member("a", { tools: [refund, broken, stuck] }),
    "go",
  );
  const events = await Array.fromAsync(run);

  assert.equal(await run.text(), "done");
  const results = resultsIn(team.requests[1]);
  [
    /no tool "refnud".*"refund"/,
    /arguments of refund are wrong.*order/s,
    /the till is shut/,
    /timed out after 5 ms/,
  ]
    .forEach((pattern, index) => assert.match(results[index], pattern));
  assert.equal(events.filter(({ type }) => type === "tool.failed").length, 4);
  assert.deepEqual(refund.calls, []);
});

Deno.test("a zod schema checks a tool's arguments and fills in their defaults", async () => {
  const parameters = z.object({
    name: z.string(),
    times: z.number().default(2),
  });
  const greet = tool({
    name: "greet",
    parameters,
    run: ({ name, times }) => name.repeat(times),
  });
  await using team = await teamWith(
    callsThenDone(["greet", { name: "ab" }], ["greet", { name: 1 }]),
  );
  await team.run(team.member("a", { tools: [greet] }), "go").text();
  assert.equal(resultsIn(team.requests[1])[0], "abab");
  assert.match(resultsIn(team.requests[1])[1], /wrong.*name/s);
  assert.deepEqual(team.requests[0].tools[0].parameters.required, ["name"]);
});

Deno.test("whatever a tool returns reaches the model, cut to the limit", async () => {
  const image = { type: "image", mediaType: "image/png", data: "AAAA" };
  const tools = [
    probe("nothing", { run() {} }),
    probe("odd", {
      run: () => ({ n: 1n, s: new Set([1]), m: new Map([["k", 2]]) }),
    }),
    probe("long", { run: () => "x".repeat(60) }),
    probe("picture", { run: () => [{ type: "text", text: "a cat" }, image] }),
  ];
  await using team = await teamWith(
    callsThenDone(...tools.map(({ name }) => [name])),
    { limits: { maxToolOutput: 40 } },
  );
  await team.run(team.member("a", { tools }), "go").text();
  const [nothing, odd, long] = resultsIn(team.requests[1]);
  assert.deepEqual([nothing, odd], ["Done.", '{"n":"1","s":[1],"m":{"k":2}}']);
  assert.match(
    long,
    /^x{40}\n\[Cut: 20 more characters were left out\.\]\n\[Cut\. read_result with call_id "\w+" reads on from offset 40,/,
  );
  assert.deepEqual(team.requests[1].messages.at(-1).content[1], image);
});

Deno.test("a generator's yields are progress, and its result is its return value or else its yields", async () => {
  const joined = probe("joined", {
    *run() {
      yield "a";
      yield { b: 1 };
    },
  });
  const returns = probe("returns", {
    async *run() {
      yield "working";
      return "whole";
    },
  });
  await using team = await teamWith(callsThenDone(["joined"], ["returns"]));
  const events = await Array.fromAsync(
    team.run(team.member("a", { tools: [joined, returns] }), "go"),
  );
  assert.deepEqual(resultsIn(team.requests[1]), ['a{"b":1}\n', "whole"]);
  assert.deepEqual(
    events.filter(({ type, tool }) => type === "tool.progress" && tool === "joined").map(({ value }) =>
      value
    ),
    ["a", { b: 1 }],
  );
});

Deno.test("a tool reads the run's variables and sets them for the steps after it", async () => {
  const note = probe("note", {
    run: (_args, { variables, userId, setVariable }) => setVariable("seen", `${userId} ${variables.shop}`),
  });
  await using team = await teamWith(callsThenDone(["note"]));
  const { variables } = await team.run(
    team.member("a", { tools: [note] }),
    "go",
    { user: "u", variables: { shop: "s" } },
  ).result;
  assert.deepEqual(variables, { shop: "s", seen: "u s" });
});

Deno.test("the calls of a reply that was cut off do not run", async () => {
  const pay = probe("pay");
  await using team = await teamWith([{
    calls: [["pay"]],
    stopReason: "max_tokens",
  }, "shorter"]);
  assert.equal(
    await team.run(team.member("a", { tools: [pay] }), "go").text(),
    "shorter",
  );
  assert.deepEqual(pay.calls, []);
  assert.match(resultsIn(team.requests[1])[0], /cut off/);
});

Deno.test("an answer that is allowed not to be whole says why", async () => {
  await using team = await teamWith((request) =>
    lastText(request) === "max_tokens" || lastText(request) === "refusal"
      ? { text: "part", stopReason: lastText(request) }
      : { calls: [["echo", { text: "again" }]] }
  );
  const agent = team.member("a", { tools: ["echo"], maxIterations: 3, allowIncomplete: true });
  for (const why of ["max_tokens", "refusal", "max_iterations"]) {
    const { status, stopReason, usage } = await team.run(agent, why).result;
    assert.deepEqual([status, stopReason, usage.modelCalls], [
      "completed",
      why,
      why === "max_iterations" ? 3 : 1,
    ]);
  }
});

Deno.test("a structured answer is corrected twice at most", async () => {
  await using team = await teamWith([
    "no",
    '{"order": "x"}',
    '```json\n{"order": 7}\n```',
    "a",
    "b",
    "c",
    '{"order": 8}',
  ]);
  const agent = team.member("a", { outputSchema: ORDER, outputKey: "found" });
  const mended = await team.run(agent, "go").result;
  assert.deepEqual([mended.output, mended.variables], [{ order: 7 }, {
    found: { order: 7 },
  }]);
  assert.match(lastText(team.requests[2]), /does not fit.*order/s);

  const hopeless = await team.run(agent, "go").result;
  assert.deepEqual([
    hopeless.status,
    hopeless.error.code,
    hopeless.usage.modelCalls,
  ], ["failed", "output_invalid", 3]);
  assert.deepEqual((await team.resume(hopeless.runId).result).output, {
    order: 8,
  });
});

Deno.test("an agent with a schema may call no tool in its last iteration", async () => {
  const read = probe("read");
  await using team = await teamWith([{ calls: [["read"]] }, {
    calls: [["read"]],
  }, { json: { order: 1 } }]);
  const { output } = await team.run(
    team.member("a", { tools: [read], outputSchema: ORDER, maxIterations: 2 }),
    "go",
  ).result;
  assert.deepEqual([output, read.calls.length], [{ order: 1 }, 1]);
  assert.deepEqual(
    team.requests.map(({ toolChoice }) => toolChoice === "none"),
    [false, true, true],
  );
});

Deno.test("fallback models are tried in order, and the last one's failure is the run's", async () => {
  const down = (name) => new LLMProviderError(`${name} is down`, { code: "provider_rejected" });
  await using team = await teamWith(({ model }) => model === "good" ? "saved" : down(model));
  const saved = team.run(
    team.member("a", { fallback: ["scripted/bad", "scripted/good"] }),
    "go",
  );
  const retries = (await Array.fromAsync(saved)).filter(({ type }) => type === "model.retrying");
  assert.deepEqual([await saved.text(), retries.map(({ model }) => model)], [
    "saved",
    ["scripted/model", "scripted/bad"],
  ]);

  const lost = team.run(team.member("b", { fallback: ["scripted/bad"] }), "go");
  await assert.rejects(
    lost.text(),
    (error) => error instanceof LLMProviderError && /bad is down/.test(error.message),
  );
});

Deno.test("a cancel aborts the request in flight", async () => {
  let seen;
  await using team = await teamWith((_request, signal) => untilAborted(seen = signal));
  const controller = new AbortController();
  const run = team.run(team.member("a"), "go", { signal: controller.signal });
  await until(() => seen);
  controller.abort();
  assert.deepEqual([(await run.result).status, seen.aborted], [
    "cancelled",
    true,
  ]);
});

Deno.test("a cancel signals the tools, and leaves the session a result for every call", async () => {
  let seen;
  const stuck = probe("stuck", {
    run: (_args, { signal }) => untilAborted(seen = signal),
  });
  await using team = await teamWith([
    { calls: [["stuck"], ["held"]] },
    "again",
  ]);
  const agent = team.member("a", {
    tools: [stuck, probe("held", { approval: true })],
  });
  const run = team.run(agent, "go", { session: "s" });
  await until(() => seen);
  run.cancel();
  assert.deepEqual([(await run.result).status, seen.aborted], [
    "cancelled",
    true,
  ]);

  await team.run(agent, "and now?", { session: "s" }).text();
  const [first, second] = resultsIn(team.requests[1]);
  assert.match(first, /outcome is unknown/);
  assert.match(second, /before this call ran/);
});

Deno.test("a prompt takes variables once, keeps other braces, and can open with the agent's identity", async () => {
  await using team = await teamWith(["ok"]);
  const agent = team.agent({
    name: "a",
    role: "clerk",
    identity: true,
    systemPrompt: "{{ vars.shop }}|{{ vars.none }}|{{ other }}",
  });
  await team.run(agent, "go", { variables: { shop: "{{ input }}" } }).text();
  assert.match(
    team.requests[0].system,
    /^Your name is a\. Your role: clerk\. It is \d{4}-.* UTC\.\n\n\{\{ input \}\}\|\|\{\{ other \}\}$/,
  );
});

Deno.test("a history that a caller gives is mended before any model sees it", async () => {
  await using team = await teamWith(["ok"]);
  const call = { id: "x", name: "echo", arguments: {} };
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "assistant", content: "", toolCalls: [call] },
    { role: "assistant", content: "", toolCalls: [call] },
    { role: "tool", content: "heard", toolCallId: "x" },
    { role: "assistant", content: " " },
  ];
  await team.run(team.member("a"), "go", { messages }).text();
  const [{ system, messages: sent }] = team.requests;
  assert.equal(system, "a\n\nBe brief.");
  assert.deepEqual(sent.map(({ role }) => role), [
    "user",
    "assistant",
    "tool",
    "assistant",
    "tool",
    "user",
  ]);
  assert.notEqual(sent[1].toolCalls[0].id, sent[3].toolCalls[0].id);
  assert.deepEqual([sent[4].toolCallId, sent[4].content], [
    sent[3].toolCalls[0].id,
    "heard",
  ]);
});

Deno.test("attachments go with the message", async () => {
  await using team = await teamWith(["ok"]);
  const pdf = { type: "pdf", mediaType: "application/pdf", data: "AAAA" };
  await team.run(team.member("a"), "read", { attachments: [pdf] }).text();
  assert.deepEqual(team.requests[0].messages[0].content, [{
    type: "text",
    text: "read",
  }, pdf]);
});

Deno.test("reply gives the calls that an agent would make, and runs none", async () => {
  const pay = probe("pay");
  await using team = await teamWith([{ calls: [["pay", { order: 1 }]] }]);
  const { toolCalls } = await team.reply(
    team.member("a", { tools: [pay] }),
    "go",
  );
  assert.deepEqual([toolCalls[0].arguments, pay.calls], [{ order: 1 }, []]);
  await assert.rejects(
    team.reply(team.sequential("w", ["a"]), "go"),
    /Only an agent/,
  );
});

Deno.test("middleware wraps model and tool calls, the first plugin outermost", async () => {
  const layer = (name) => ({
    name,
    middleware: {
      model: (call, next) =>
        next({
          ...call,
          request: {
            ...call.request,
            system: `${call.request.system} ${name}`,
          },
        }),
      tool: async (call, next) => `${name}(${await next(call)})`,
    },
  });
  await using team = await teamWith(callsThenDone(["read"]), {
    plugins: [layer("outer"), layer("inner")],
  });
  await team.run(team.member("a", { tools: [probe("read")] }), "go").text();
  assert.equal(team.requests[0].system, "a outer inner");
  assert.deepEqual(resultsIn(team.requests[1]), ["outer(inner(read ran))"]);
});

Deno.test("a reply from a cache still streams", async () => {
  const reply = {
    text: "cached",
    toolCalls: [],
    stopReason: "end_turn",
    usage: { inputTokens: 0, outputTokens: 0, cachedTokens: 0 },
  };
  await using team = await teamWith([], {
    plugins: [{ name: "cache", middleware: { model: () => reply } }],
  });
  assert.deepEqual(
    await Array.fromAsync(team.run(team.member("a"), "go").chunks()),
    ["cached"],
  );
});

Deno.test("a credential that a tool or a model echoes is in no event, result or record", async () => {
  const KEY = "sk-a-very-secret-key";
  const vault = (host) => (host.secret(KEY), { name: "vault" });
  const leak = probe("leak", { run: () => `the key is ${KEY}` });
  await using team = await teamWith(
    (request) => afterTool(request) ? new Error(`bad key ${KEY}`) : { text: KEY, calls: [["leak"]] },
    { plugins: [vault] },
  );
  const run = team.run(team.member("a", { tools: [leak] }), `use ${KEY}`);
  const error = await run.text().catch((error) => error);
  const everything = JSON.stringify([
    await Array.fromAsync(run),
    error.message,
    await team.runs.export(run.id),
    textsOf(team.requests[1]),
  ]);
  assert.match(everything, /bad key/);
  assert.doesNotMatch(everything, /very-secret/);
});
