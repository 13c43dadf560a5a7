import assert from "node:assert/strict";
import { checkConfig, OutcomeUnknownError, ToolError } from "../../../mod.ts";
import {
  afterTool,
  approveAll,
  callsThenDone,
  cutAfter,
  entriesIn,
  probe,
  resultsIn,
  teamWith,
  who,
} from "../../support/team.ts";

const pay = (order) => ["pay", { order }];
const ONCE = { policies: [{ tool: "pay", atMost: 1 }] };
const payTool = (rest = {}) => probe("pay", { parameters: { type: "object" }, ...rest });

Deno.test("a tool runs only after another has succeeded, and the model is told why", async () => {
  const script = [
    { calls: [pay(1)] },
    { calls: [["verify"], pay(2)] },
    { calls: [pay(3)] },
    { calls: [["verify"]] },
    { calls: [pay(4)] },
    "done",
  ];
  await using team = await teamWith(script, { policies: [{ tool: "pay", after: "verify" }] });
  const verify = probe("verify", {
    run: () => verify.calls.length > 1 || Promise.reject(new ToolError("Wrong.")),
  });
  const tool = payTool({ approval: true });
  const asked = [];
  await approveAll(
    team,
    await team.run(team.member("a", { tools: [tool, verify] }), "go").result,
    (wait) => asked.push(wait.arguments),
  );
  assert.deepEqual([tool.calls.map(({ args }) => args), asked], [[{ order: 4 }], [{ order: 4 }]]);
  assert.match(resultsIn(team.requests[1])[0], /"pay" may run only after "verify" has succeeded/);
});

Deno.test("a count holds across parallel calls, hand-offs and approvals", async () => {
  for (const approval of [false, true]) {
    await using team = await teamWith(
      (request) =>
        afterTool(request)
          ? "done"
          : { calls: [pay(1), pay(2), ...who(request) === "a" ? [["handoff_to_b", { query: "pay" }]] : []] },
      { policies: [{ tool: "pay", atMost: 2 }] },
    );
    const tool = payTool({ approval });
    const agent = team.member("a", { tools: [tool], canCall: [team.member("b", { tools: [tool] })] });
    assert.equal((await approveAll(team, await team.run(agent, "go").result)).status, "completed");
    assert.equal(tool.calls.length, 2);
  }
});

Deno.test("a call in doubt counts, and one that failed does not", async () => {
  await using team = await teamWith(
    [{ calls: [pay(1)] }, { calls: [pay(2)] }, { calls: [pay(3)] }, "done"],
    ONCE,
  );
  const tool = payTool({
    run: ({ order }) =>
      Promise.reject(order === 1 ? new ToolError("Declined.") : new OutcomeUnknownError("Lost.")),
  });
  await team.run(team.member("a", { tools: [tool] }), "go").text();
  assert.deepEqual(tool.calls.map(({ args }) => args.order), [1, 2]);
  assert.match(resultsIn(team.requests[3])[2], /at most once in a run/);
});

Deno.test("a count holds through a crash at any point", async () => {
  const script = (request) =>
    request.messages.length < 5 ? { calls: [pay(request.messages.length)] } : "done";
  await using first = await teamWith(script, ONCE);
  const { runId } = await first.run(first.member("a", { tools: [payTool()] }), "go").result;
  const exported = await first.runs.export(runId);
  for (let count = 1; count < entriesIn(exported).length; count++) {
    await using team = await teamWith(script, ONCE);
    const tool = payTool();
    team.member("a", { tools: [tool] });
    await team.runs.import(cutAfter(exported, count));
    let result = await team.resume(runId).result;
    if (result.status === "waiting") result = await team.answer(runId, { value: "Paid." }).result;
    const before = entriesIn(exported).slice(0, count).filter(({ type }) => type === "action.started").length;
    assert.deepEqual([result.status, before + tool.calls.length], ["completed", 1], `after ${count} entries`);
  }
});

Deno.test("a count holds for hand-offs, and for the calls of a script", async () => {
  const code = "for (let i = 0; i < 3; i++) await tools.pay({}).catch(() => {})";
  const handoff = ["handoff_to_b", { query: "hi" }];
  const calls = callsThenDone(["run_code", { code }], handoff, handoff);
  await using team = await teamWith(
    (request, signal) => who(request) === "a" ? calls(request, signal) : "hello",
    {
      policies: [...ONCE.policies, { tool: "handoff_to_b", atMost: 1 }],
    },
  );
  const tool = payTool();
  await team.run(team.member("a", { tools: [tool, "run_code"], canCall: [team.member("b")] }), "go").text();
  assert.deepEqual([tool.calls.length, team.requests.filter((request) => who(request) === "b").length], [
    1,
    1,
  ]);
});

Deno.test("a policy that would guard nothing, or let nothing run, is a mistake in the config", async () => {
  const policies = [{ tool: "calculator", after: "get_tim" }, { tool: "calculator", after: "calculator" }, {
    tool: "calculator",
    at_most: -1,
  }, { tool: "calculator" }];
  const { errors } = await checkConfig({
    config: { agents: [{ name: "a", model: "local/rules" }], policies },
    env: {},
  });
  const messages = errors.map(({ message }) => message).join("\n");
  for (const expected of [/get_time/, /could never run/, /0 or more/, /Add the key "requires"/]) {
    assert.match(messages, expected);
  }
});
