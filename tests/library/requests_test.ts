import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LLMProviderError, step, textOf } from "../../mod.ts";
import { approveAll, callsThenDone, probe, says, teamWith } from "../support/team.ts";

const plain = ({ system, messages, tools }) =>
  JSON.parse(JSON.stringify({
    system,
    tools,
    messages: messages.map(({ role, content, toolCalls, toolCallId, toolName, isError }) => (
      { role, content, toolCalls, toolCallId, toolName, isError }
    )),
  }));
const eventsOf = async (team, runId, type) =>
  (await Array.fromAsync(team.runs.events(runId))).filter((event) => event.type === type);
const requestsOf = async (team, runId) =>
  await Promise.all(
    (await eventsOf(team, runId, "model.completed")).map(({ seq }) => team.runs.request(runId, seq)),
  );
const sorted = (requests) => requests.map((request) => JSON.stringify(plain(request))).sort();

Deno.test("every request reads back as it was sent, through hand-offs, branches, waits, cuts and sessions", async () => {
  const reply = fc.oneof(
    fc.constant(undefined),
    fc.subarray(["long", "broken", "pay", "handoff_to_c"], { minLength: 1 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(reply, { maxLength: 25, size: "max" }), async (replies) => {
      let count = 0;
      await using team = await teamWith((request) => {
        const calls = request.tools.length > 1 && replies[count++];
        return calls
          ? { calls: calls.map((name) => [name, { query: `q${count}` }]) }
          : `${says(request)} ${count}`;
      }, { limits: { maxSteps: 1000 } });
      const tools = [
        probe("long", { run: () => "l".repeat(3000) }),
        probe("broken", { run: () => Promise.reject(new Error("no")) }),
        probe("pay", { approval: true }),
      ];
      const c = team.member("c");
      const [a, b] = ["a", "b"].map((name) =>
        team.member(name, { tools, canCall: [c], context: { maxTokens: 2000 } })
      );
      const note = (state) => state.addMessage({ role: "user", content: "A note." });
      const both = team.parallel("both", [a, b]);
      const flow = team.loop("flow", [a, note, both], { maxIterations: 2 });
      const read = [];
      for (const message of ["First.", "Second."]) {
        const { runId } = await approveAll(team, await team.run(flow, message, { session: "s" }).result);
        await using other = await teamWith([]);
        await other.runs.import(await team.runs.export(runId));
        read.push(...await requestsOf(other, runId));
      }
      assert.deepEqual(sorted(read), sorted(team.requests));
    }),
    { seed: 20, numRuns: 15 },
  );
});

Deno.test("a prompt and a tool list are stored once, and a step adds the same bytes however long the run is", async () => {
  const sizeAt = async (steps) => {
    let count = 0;
    await using team = await teamWith(() => count++ < steps ? { calls: [["look"]] } : "done", {
      limits: { maxSteps: 1000 },
    });
    const look = probe("look", { description: "A-TOOL", run: () => "A-RESULT" });
    const agent = team.member("a", { systemPrompt: "A-PROMPT", tools: [look], maxIterations: 1000 });
    const { runId } = await team.run(team.map("all", { over: "[1, 2, 3]", run: agent }), "go").result;
    const exported = await team.runs.export(runId);
    const times = (text) => exported.split(text).length - 1;
    assert.deepEqual([times("A-PROMPT"), times("A-TOOL"), times("A-RESULT")], [1, 1, steps]);
    return exported.length;
  };
  const ratio = await sizeAt(300) / await sizeAt(30);
  assert.ok(ratio < 10.5, `${ratio}`);
});

Deno.test("a request is recorded as middleware left it, with its settings and without credentials", async () => {
  const middleware = {
    model: (call, next) =>
      next({ ...call, request: { ...call.request, system: "Guarded. sk-very-secret-key-1" } }),
  };
  await using team = await teamWith(["ok"], { plugins: [{ name: "guard", middleware }] });
  const model = { id: "scripted/model", temperature: 0.1, apiKey: "sk-very-secret-key-1" };
  const { runId } = await team.run(team.member("a", { model }), "go").result;
  const [{ system, settings }] = await requestsOf(team, runId);
  assert.match(system, /^Guarded\. /);
  assert.deepEqual(settings, { temperature: 0.1 });
  assert.doesNotMatch(await team.runs.export(runId), /very-secret/);
});

Deno.test("settings that middleware changes in place are recorded as each request had them", async () => {
  let turn = 0;
  const middleware = { model: (call, next) => (call.request.settings.extraParams.turn = ++turn, next(call)) };
  await using team = await teamWith(callsThenDone(["look"]), { plugins: [{ name: "counter", middleware }] });
  const model = { id: "scripted/model", extraParams: { turn: 0 } };
  const { runId } = await team.run(team.member("a", { model, tools: [probe("look")] }), "go").result;
  assert.deepEqual((await requestsOf(team, runId)).map(({ settings }) => settings.extraParams.turn), [1, 2]);
  assert.equal(model.extraParams.turn, 0);
});

Deno.test("the request that a provider refused is found by the failure's seq", async () => {
  await using team = await teamWith([new LLMProviderError("No.", { code: "provider_rejected" })]);
  const { runId } = await team.run(team.member("a"), "The question.").result;
  const [{ seq }] = await eventsOf(team, runId, "step.failed");
  assert.equal(textOf((await team.runs.request(runId, seq)).messages[0].content), "The question.");
  for (const other of [1, 0, 999, NaN]) {
    await assert.rejects(team.runs.request(runId, other), { code: "not_found" });
  }
});

Deno.test("a step's input is worked out from the record", async () => {
  await using team = await teamWith(says);
  const add = step({ name: "add", run: ({ variables }) => ({ n: variables.n + 1 }) });
  const flow = team.sequential("flow", [add, team.member("a"), add]);
  const { runId } = await team.run(flow, "go", { variables: { n: 1 } }).result;
  const inputs = await Promise.all(
    (await eventsOf(team, runId, "step.started")).map(({ seq }) => team.runs.stepInputs(runId, seq)),
  );
  assert.deepEqual(inputs.map(({ message, variables }) => [message, variables.n]), [["go", 1], ["go", 1], [
    "go",
    2,
  ], ["a spoke", 2]]);
});
