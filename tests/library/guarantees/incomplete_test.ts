import assert from "node:assert/strict";
import { z } from "zod";
import { step } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { afterTool, lastText, says, teamWith, textsOf, untilAborted, who } from "../../support/team.ts";
import { crashAfter } from "./support.ts";

Deno.test("an answer that is cut off fails, feeds no step, and is asked for again by a resume", async () => {
  const published = [];
  await using team = await teamWith([{ text: "Do", stopReason: "max_tokens" }, "Do not sign."]);
  const publish = step({ name: "publish", run: ({ content }) => void published.push(content) });
  const failed = await team.run(
    team.sequential("flow", [team.member("a", { outputKey: "advice" }), publish]),
    "go",
  ).result;
  assert.deepEqual(
    [failed.error.code, failed.stopReason, failed.content, failed.variables, published],
    ["incomplete", "max_tokens", "Do", {}, []],
  );
  assert.equal((await team.replay(await team.runs.export(failed.runId)).result).content, "Do");
  await team.resume(failed.runId).text();
  assert.deepEqual([published, textsOf(team.requests[1])], [["Do not sign."], ["go"]]);
});

Deno.test("an agent that is out of iterations fails, and goes on under a higher limit", async () => {
  const store = memoryStore();
  const script = ({ messages }) => messages.length < 7 ? { calls: [["echo", { text: "x" }]] } : "done";
  await using first = await teamWith(script, { store });
  await using second = await teamWith(script, { store });
  second.member("a", { tools: ["echo"], maxIterations: 4 });
  const failed = await first.run(first.member("a", { tools: ["echo"], maxIterations: 2 }), "go").result;
  assert.deepEqual([failed.error.code, failed.stopReason], ["incomplete", "max_iterations"]);
  assert.deepEqual([await second.resume(failed.runId).text(), second.requests.length], ["done", 2]);
});

Deno.test("an incomplete answer takes an error edge, and a caller's model is told of it", async () => {
  const cutOff = { text: "Half", stopReason: "max_tokens" };
  await using team = await teamWith((request) =>
    who(request) === "writer"
      ? cutOff
      : afterTool(request)
      ? lastText(request)
      : { calls: [["handoff_to_writer", { query: "go" }]] }
  );
  const writer = team.member("writer");
  assert.match(await team.run(team.member("boss", { canCall: [writer] }), "go").text(), /cut off[^]*Half/);
  const rescue = step({ name: "rescue", run: ({ variables }) => ({ code: variables.error.code }) });
  const flow = team.graph("flow", { entry: writer, edges: [{ from: writer, to: rescue, onError: true }] });
  assert.equal((await team.run(flow, "go").result).variables.code, "incomplete");
});

Deno.test("a reply that was in flight at a crash is charged its reservation", async () => {
  await using team = await teamWith(says, { defaultModel: { id: "scripted/model", maxTokens: 500 } });
  const whole = await team.run(team.member("a"), "go", { runId: "r", limits: { tokens: 5000 } }).result;
  await crashAfter(team, "r", ({ type }) => type === "effect.reserved");
  assert.equal((await team.resume("r").result).usage.outputTokens, whole.usage.outputTokens + 500);
});

Deno.test("what a cancelled reply had streamed is counted, its calls' arguments too", async () => {
  const started = Promise.withResolvers();
  const stream = (
    _request,
    reply,
  ) => (reply.text("x".repeat(40)), reply.alive(400), started.resolve(), untilAborted(reply.signal));
  await using team = await teamWith([], {
    plugins: [{ name: "slow", providers: [{ name: "slow", stream }] }],
  });
  const run = team.run(team.member("a", { model: "slow/model" }), "go");
  await started.promise;
  assert.equal((await team.cancel(run.id)).usage.outputTokens, 110);
});

Deno.test("a workflow's output is what its last function returned, unless that only logs", async () => {
  await using team = await teamWith(() => '{"receipt":"draft"}');
  const outputSchema = z.object({ receipt: z.string().optional() });
  for (
    const [name, returned, receipt] of [["charge", { receipt: "c-1" }, "c-1"], [
      "log",
      { logged: true },
      "draft",
    ]]
  ) {
    const flow = team.sequential(`with_${name}`, [
      team.member(`before_${name}`),
      step({ name, run: () => returned }),
    ], { outputSchema });
    assert.deepEqual(await team.run(flow, "go").output(), { receipt });
  }
});

Deno.test("a pattern that starts a step after an await fails the run", async () => {
  const inTurn = {
    name: "in_turn",
    description: "One step after another.",
    schema: (keys) => ({ steps: keys.steps("The steps.") }),
    links: ({ steps }) => steps.map((step, index) => ({ step, path: ["steps", index] })),
    bound: () => 0,
    machine: (_workflow, { steps, concurrently }) => ({
      initial: "going",
      states: {
        going: concurrently((state, jobs) => {
          (async () => {
            for (const name of steps) await new Promise((resolve) => jobs.start(name, state, resolve));
          })().catch(() => {});
          return () => state;
        }),
      },
    }),
  };
  await using team = await teamWith(says, { plugins: [{ name: "own", patterns: [inTurn] }] });
  const flow = team.workflow({ type: "in_turn", name: "flow", steps: [team.member("a"), team.member("b")] });
  assert.match((await team.run(flow, "go").result).error.message, /starts "b" after an await/);
});
