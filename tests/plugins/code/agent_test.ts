import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Project, until } from "../../support/cli.ts";
import { startModelServer } from "../../support/model_server.ts";
import {
  afterTool,
  approveAll,
  cutAfter,
  entriesIn,
  lastText,
  probe,
  teamWith,
  who,
} from "../../support/team.ts";

const ORDER = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
/** The time limit is far off, so that a busy machine fails no test. */
const tool_settings = { run_code: { cpu_ms: 60_000 } };

/** `coder` runs the message as a script, and `front` passes it to `coder`. Both answer with the result. */
function script(request) {
  const text = lastText(request);
  if (afterTool(request)) return text;
  return {
    calls: [who(request) === "front" ? ["handoff_to_coder", { query: text }] : ["run_code", { code: text }]],
  };
}

async function open({ agent = {}, tools = [], ...config } = {}) {
  const look = probe("look", { readOnly: true, run: ({ n }) => ({ n }) });
  const pay = probe("pay", { parameters: ORDER, run: ({ amount }) => `paid ${amount}` });
  const troupe = await teamWith(
    script,
    {
      config: {
        agents: [{ name: "coder", tools: ["run_code", "look", "pay"], ...agent }],
        tool_settings,
        ...config,
      },
      plugins: [{ name: "shop", tools: [look, pay, ...tools] }],
    },
  );
  return Object.assign(troupe, { look, paid: () => pay.calls.map(({ args }) => args.amount) });
}

Deno.test("a script's calls are shown in events, and stay out of the model's context", async () => {
  await using troupe = await open();
  const events = [];
  const code = `const { n } = await tools.look({ n: 6 * 7 }); await tools.pay({ amount: n }); return "ok"`;
  assert.equal(await troupe.run("coder", code, { onEvent: (event) => events.push(event) }).text(), "ok");
  assert.deepEqual(
    events.filter(({ type }) => /^tool\.(started|completed)/.test(type)).map(({ type, tool }) =>
      `${type} ${tool}`
    ),
    [
      "tool.started run_code",
      "tool.started look",
      "tool.completed look",
      "tool.started pay",
      "tool.completed pay",
      "tool.completed run_code",
    ],
  );
  assert.equal(troupe.requests.length, 2);
  assert.doesNotMatch(JSON.stringify(troupe.requests[1].messages), /paid 42/);
  assert.match(
    troupe.requests[0].tools.find(({ name }) => name === "run_code").description,
    /pay.*amount: number/,
  );
});

Deno.test("a script's calls are validated, and reach only the agent's own tools", async () => {
  await using troupe = await open({ tools: [probe("wipe")] });
  const run = (code) => troupe.run("coder", code).text();
  assert.match(await run(`await tools.pay({ amount: "all" })`), /line 1.*The arguments of pay are wrong/s);
  assert.match(await run(`await tools.wipe({})`), /no tool "wipe"/);
  assert.match(await run(`await tools.run_code({ code: "" })`), /no tool "run_code"/);
  assert.deepEqual(troupe.paid(), []);
});

Deno.test("a policy holds some of a script's calls, and a denial throws in it", async () => {
  await using troupe = await open({
    policies: [{ tool: "pay", requires: "approval", when: "args.amount > 10" }],
  });
  const code = `
    const told = [];
    for (const amount of [1, 20, 30, 2]) told.push(await tools.pay({ amount }).catch(({ message }) => message));
    return told.join("|")`;
  let result = await troupe.run("coder", code).result;
  for (
    const [amount, answer] of [[20, { approved: false, reason: "No" }], [30, { arguments: { amount: 9 } }]]
  ) {
    assert.deepEqual(result.waiting.map((wait) => [wait.tool, wait.arguments]), [["pay", { amount }]]);
    result = await troupe.answer(result.runId, { id: result.waiting[0].id, approved: true, ...answer })
      .result;
  }
  assert.match(
    result.content,
    /^paid 1\|.*denied.*Reason: No\|paid 9\|paid 2\n\n.*changed.* pay\..*"amount":9\}\]$/,
  );
  assert.deepEqual(troupe.paid(), [1, 9, 2]);
});

Deno.test("calls made together wait together, and each runs once", async () => {
  await using troupe = await open({ agent: { approval: ["pay"] } });
  const code =
    `return Promise.all([tools.pay({ amount: 1 }), tools.look({ n: 2 }), tools.pay({ amount: 3 })])`;
  const first = await troupe.run("coder", code).result;
  assert.equal(first.waiting.length, 2);
  const second = await troupe.answer(first.runId, { id: first.waiting[1].id, approved: true }).result;
  const { content } = await approveAll(troupe, second);
  assert.deepEqual([content, troupe.paid(), troupe.look.calls.length], [
    '["paid 1",{"n":2},"paid 3"]',
    [3, 1],
    1,
  ]);
});

Deno.test("never_reaches covers a script's tools at load, and a script that began before the policy", async () => {
  await assert.rejects(
    open({ policies: [{ from: "coder", never_reaches: "pay" }] }),
    /must never reach "pay"/,
  );

  const coder = { name: "coder", tools: ["run_code", "look", "pay"], approval: ["look"] };
  const agentsWith = (can_call) => [coder, { name: "front", system_prompt: "front", can_call }];
  await using before = await open({ agents: agentsWith(["coder"]) });
  const { runId } = await before.run("front", "await tools.look({ n: 1 }); await tools.pay({ amount: 1 })")
    .result;
  await using after = await open({
    agents: agentsWith([]),
    policies: [{ from: "front", never_reaches: "pay" }],
  });
  await after.runs.import(await before.runs.export(runId));
  assert.match(await after.answer(runId, { approved: true }).text(), /script failed.*must never reach "pay"/);
  assert.deepEqual([after.look.calls.length, after.paid()], [1, []]);
});

Deno.test("after a crash at any entry, a script repeats no payment and returns the same", async () => {
  const code = `
    const seen = [Math.random(), Date.now()];
    for (const amount of [1, 2]) seen.push(await tools.look({ n: amount }), await tools.pay({ amount }));
    return seen`;
  await using troupe = await open();
  const { runId, content } = await troupe.run("coder", code).result;
  const exported = await troupe.runs.export(runId);
  const entries = entriesIn(exported);
  assert.equal(await troupe.replay(exported).text(), content);
  const scriptAt = entries.findIndex(({ type }) => type === "model.completed") + 1;
  for (let count = scriptAt; count < entries.length; count++) {
    await using next = await open();
    await next.runs.import(cutAfter(exported, count));
    const begun = entries.slice(0, count).filter(({ type, data }) =>
      type === "action.started" && data.name === "pay"
    );
    let result = await next.resume(runId).result;
    if (result.status === "waiting") {
      const [{ id, kind, arguments: { amount } }] = result.waiting;
      assert.equal(kind, "in_doubt");
      result = await next.answer(runId, { id, approved: true, value: `paid ${amount}` }).result;
    }
    assert.deepEqual([result.content, next.paid()], [content, [1, 2].slice(begun.length)], `after ${count}`);
  }
});

Deno.test("a script that is killed, and then waits for approval, goes on in other processes", async () => {
  const code = `
    for (const n of [1, 2]) await tools.note({ n });
    await tools.stall({});
    return await tools.pay({ n: 3 })`;
  await using model = await startModelServer(({ results }) =>
    results[0] ?? { calls: [["run_code", { code }]] }
  );
  await using project = new Project({
    "agents.yaml": {
      providers: { mock: { base_url: model.url } },
      plugins: ["./shop.mjs"],
      agents: [{
        name: "coder",
        model: "mock/m",
        tools: ["run_code", "note", "stall", "pay"],
        approval: ["pay"],
      }],
      tool_settings,
    },
    "shop.mjs": `
      import { appendFileSync, existsSync, writeFileSync } from "node:fs";
      const logged = (name) => ({
        name, description: name, run: ({ n }) => (appendFileSync("calls.log", name + n + " "), name + " ran"),
      });
      function run() {
        if (existsSync("stalled")) return "";
        writeFileSync("stalled", "");
        return new Promise(() => {});
      }
      export default {
        name: "shop", tools: [logged("note"), logged("pay"), { name: "stall", description: "Stalls", readOnly: true, run }],
      };`,
  });
  const { child, ended } = project.start(["run", "coder", "Go", "--run-id", "r"]);
  await until("the script to stall", () => existsSync(join(project.dir, "stalled")));
  child.kill("SIGKILL");
  await ended;
  assert.equal((await project.json("resume", "r")).waiting[0].tool, "pay");
  assert.equal((await project.json("approve", "r")).content, "pay ran");
  assert.deepEqual([project.read("calls.log"), model.requests.length], ["note1 note2 pay3 ", 2]);
});

Deno.test("a user's own run_code wins over the built-in one", async () => {
  await using troupe = await open({ tools: [probe("run_code")] });
  assert.equal(await troupe.run("coder", "return 1").text(), "run_code ran");
});
