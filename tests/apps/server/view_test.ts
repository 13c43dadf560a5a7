import assert from "node:assert/strict";
import { toAgUiResponse, toUIMessageResponse, toUIMessages } from "../../../apps/ui/mod.ts";
import { viewOf } from "../../../apps/view/mod.ts";
import { serve } from "../../../apps/server/mod.ts";
import { afterTool, lastText, probe, until, untilAborted, who } from "../../support/team.ts";
import { as, login, served } from "./support.ts";

const [ANN, MAX, OLA] = [as("ann acme"), as("max acme approver"), as("ola acme operator")];

/** All that a user must not see is spelled SECRET_…, and all that an exposed tool shows is spelled OPEN_…. */
const script = (request, signal) => {
  const said = lastText(request);
  if (who(request) === "analyst") {
    if (afterTool(request)) return said === "stall ran" ? untilAborted(signal) : "SECRET_callee";
    return {
      text: "SECRET_musing",
      calls: [[said === "SECRET_stall" ? "stall" : said === "SECRET_pay" ? "refund" : "risk"]],
    };
  }
  if (afterTool(request)) return "Finished.";
  if (said === "fail") return new Error("SECRET_vendor");
  if (said === "pay") return { calls: [["refund", { to: "FOR_APPROVER" }]] };
  if (said !== "go") {
    return { calls: [["handoff_to_analyst", { query: `SECRET_${said}`.replace("inner ", "") }]] };
  }
  return {
    thinking: "SECRET_thinking",
    calls: [
      ["risk", { of: "SECRET_argument" }],
      ["jam"],
      ["track", { id: "OPEN_argument" }],
      ["handoff_to_analyst", { query: "SECRET_query" }],
    ],
  };
};

async function bank() {
  const server = await served({ authenticate: login, script });
  const risk = probe("risk", {
    async *run(_args, { setVariable }) {
      yield "SECRET_progress";
      setVariable("score", "SECRET_variable");
      return "SECRET_result";
    },
  });
  const jam = probe("jam", { run: () => Promise.reject(new Error("SECRET_error")) });
  const track = probe("track", { expose: true, run: () => "OPEN_result" });
  const refund = probe("refund", {
    approval: true,
    preview: () => "FOR_APPROVER",
    run: () => "SECRET_receipt",
  });
  server.troupe.member("analyst", { tools: [risk, refund, probe("stall")] });
  server.troupe.member("teller", { expose: true, tools: [risk, jam, track, refund], canCall: ["analyst"] });

  /** Starts the teller in every way that there is, and then reads all that there is to read. */
  async function everything(message: string, caller) {
    const messages = [{ id: "m", role: "user", content: message, parts: [{ type: "text", text: message }] }];
    const params = { name: "teller", arguments: { message }, _meta: { progressToken: 1 } };
    const starts: [string, object][] = [
      ["/agents/teller/execute", { message, session_id: "s" }],
      ["/agents/teller/execute/stream", { message }],
      ["/ui/teller", { id: "ui", messages }],
      ["/ag-ui/teller", { threadId: "ag", runId: "r", messages }],
      ["/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }],
      ...[true, false].flatMap((stream): [string, object][] => [
        ["/v1/chat/completions", { model: "teller", messages, stream }],
        ["/v1/responses", { model: "teller", input: message, stream }],
      ]),
    ];
    const texts: Record<string, string> = {};
    const read = async (path, body?, name = path) =>
      texts[name] = (texts[name] ?? "") + await (await server.raw(path, body, caller)).text();
    for (const [path, body] of starts) await read(path, body);
    const [{ run_id }] = JSON.parse(await read("/runs")).runs;
    await read(`/runs/${run_id}`, undefined, "run");
    await read(`/runs/${run_id}/events?follow=false`, undefined, "events");
    for (const path of ["/sessions", "/sessions/s", "/ui/teller/ui"]) await read(path);
    await read("/ag-ui/teller", { threadId: "ag", runId: "r", messages: [] }, "snapshot");
    await read(`/runs/${run_id}/cancel`, {}, "cancel");
    await server.troupe.runs.prune(new Date(Date.now() + 1000));
    await read("/ui/teller/ui", undefined, "pruned");
    return texts;
  }
  return { ...server, everything };
}

const found = (texts: object, pattern: RegExp) =>
  [...new Set(Object.values(texts).join().match(pattern))].sort();
const placesOf = (texts: object, pattern: RegExp) =>
  Object.keys(texts).filter((key) => pattern.test(texts[key]));

Deno.test("a user sees the answer, each call's name and an exposed tool, and an operator sees the rest", async () => {
  await using server = await bank();
  const hers = await server.everything("go", ANN);
  assert.deepEqual(placesOf(hers, /SECRET/), []);
  for (
    const place of [
      "/agents/teller/execute/stream",
      "/ui/teller",
      "/ag-ui/teller",
      "events",
      "/sessions/s",
      "/ui/teller/ui",
      "snapshot",
      "pruned",
    ]
  ) {
    assert.deepEqual(found([hers[place]], /OPEN_[a-z]+|risk|Finished/g), [
      "Finished",
      "OPEN_argument",
      "OPEN_result",
      "risk",
    ], place);
  }
  assert.deepEqual(placesOf(await server.everything("go", MAX), /SECRET/), []);
  assert.deepEqual(
    found(await server.everything("go", OLA), /(?<=SECRET_)[a-z]+/g),
    ["argument", "callee", "error", "musing", "progress", "query", "result", "thinking", "variable"],
  );
});

Deno.test("a user is told the kind of a failure, and not its words", async () => {
  await using server = await bank();
  const hers = await server.everything("fail", ANN);
  assert.deepEqual(placesOf(hers, /SECRET/), []);
  assert.match(JSON.parse(hers.run).error.message, /^The service is not available/);
  assert.match((await server.everything("fail", OLA)).run, /SECRET_vendor/);
});

Deno.test("only an approver sees the call that waits, and not what it then gives", async () => {
  await using server = await bank();
  const hers = await server.everything("pay", ANN);
  assert.deepEqual(placesOf(hers, /FOR_APPROVER/), []);
  assert.equal(JSON.parse(hers.run).waiting[0].kind, "approval");
  const his = await server.everything("pay", MAX);
  for (
    const place of ["/runs", "run", "events", "/ui/teller", "/ui/teller/ui", "/ag-ui/teller", "snapshot"]
  ) {
    assert.match(his[place], /to\W+FOR_APPROVER/, place);
  }

  const { run_id, waiting } = (await server.http("/agents/teller/execute", { message: "pay" }, ANN)).body;
  await server.http(`/runs/${run_id}/approvals/${waiting[0].id}`, { arguments: { to: "EDITED" } }, MAX);
  const eventsFor = async (caller) => [(await server.http(`/runs/${run_id}/events`, undefined, caller)).body];
  assert.deepEqual(found(await eventsFor(MAX), /EDITED|SECRET|"max"/g), ['"max"', "EDITED"]);
  assert.deepEqual(found(await eventsFor(ANN), /EDITED|SECRET|"max"/g), []);
});

Deno.test("a callee's words stay hidden while its run waits, works or is cancelled", async () => {
  await using server = await bank();
  assert.deepEqual(placesOf(await server.everything("inner pay", ANN), /SECRET/), []);
  const { run_id } = (await server.http("/runs", { name: "teller", message: "stall" }, ANN)).body;
  await until(() => lastText(server.troupe.requests.at(-1)) === "stall ran");
  for (const [path, body] of [[""], ["/cancel", {}]]) {
    assert.doesNotMatch(await (await server.raw(`/runs/${run_id}${path}`, body, ANN)).text(), /SECRET/);
  }
});

Deno.test("readers of one large event each get their own view of it", async () => {
  const words = "x".repeat(300_000);
  await using server = await served({
    authenticate: login,
    script: () => ({ text: words, thinking: "SECRET" }),
  });
  const { run_id } = (await server.http("/agents/clerk/execute", { message: "go" }, ANN)).body;
  const sees = async (caller) =>
    /SECRET/.test((await server.http(`/runs/${run_id}/events`, undefined, caller)).body);
  assert.deepEqual([await sees(OLA), await sees(ANN)], [true, false]);
});

Deno.test("expose_tools exposes a built-in tool, a server's tools and a hand-off", async () => {
  const toolsets = [{ name: "crm", list: () => Promise.resolve([probe("crm__find")]) }];
  const calls = [["calculator", { expression: "6*7" }], ["crm__find"], ["handoff_to_editor", { query: "q" }]];
  await using server = await served({
    authenticate: login,
    team: { plugins: [{ name: "crm", toolsets }] },
    script: (request) =>
      who(request) === "editor" ? "edited" : afterTool(request) ? "done" : { calls } as never,
  });
  const keys = { expose: true, tools: ["calculator", "crm"], canCall: ["editor"] };
  server.troupe.member("shut", keys);
  server.troupe.member("open", { ...keys, exposeTools: ["calculator", "crm", "handoff_to_editor"] });
  async function resultsOf(name) {
    const events = await (await server.stream(`/agents/${name}/execute/stream`, { message: "go" }, ANN))
      .read();
    return events.filter(({ event }) => /^(tool|handoff)\.completed/.test(event)).map(({ data }) =>
      data.content
    ).sort();
  }
  assert.deepEqual([await resultsOf("shut"), await resultsOf("open")], [["", "", ""], [
    "42",
    "crm__find ran",
    "edited",
  ]]);
});

Deno.test("a field or an event that the view does not name is hidden", async () => {
  await using server = await bank();
  const { runId, ...result } = await server.troupe.run("teller", "pay").result;
  const view = viewOf(server.troupe, "approver");
  const events = await Array.fromAsync(server.troupe.runs.events(runId));
  const shown = [
    ...events.map((event) => view.event({ ...event, novel: "SECRET" } as never)),
    view.event({ ...events[0], type: "SECRET.happened" } as never),
    view.result(
      { ...result, novel: "SECRET", waiting: [{ ...result.waiting[0], novel: "SECRET" }] } as never,
    ),
  ];
  assert.doesNotMatch(JSON.stringify(shown), /SECRET/);

  const doubtful = {
    ...result,
    mayHaveActed: ["A"],
    waiting: [{ ...result.waiting[0], earlier: "B", error: "C" }],
  };
  const seenBy = (audience) =>
    found([JSON.stringify(viewOf(server.troupe, audience).result(doubtful as never))], /"[ABC]"/g);
  assert.deepEqual([seenBy("user"), seenBy("approver")], [[], ['"A"', '"B"', '"C"']]);
});

Deno.test("the helpers for routes of your own show a user's view unless told otherwise", async () => {
  await using server = await bank();
  const { troupe } = server;
  const { runId } = await troupe.run("teller", "go", { session: "s" }).result;
  const leaks = async (options) =>
    [
      await (await toUIMessageResponse(troupe, runId, options)).text(),
      await (await toAgUiResponse(troupe, runId, { threadId: "s", runId, snapshot: true, ...options }))
        .text(),
      JSON.stringify(await toUIMessages(troupe, "s", options)),
    ].map((text) => text.includes("SECRET"));
  assert.deepEqual([await leaks({}), await leaks({ audience: "operator" })], [[false, false, false], [
    true,
    true,
    true,
  ]]);
});

Deno.test("a user is told what is wrong with their request, and nothing of the team's own faults", async () => {
  await using server = await served({
    authenticate: login,
    team: { deps: () => Promise.reject(new Error("SECRET")) },
  });
  server.troupe.member("strict", { expose: true, inputSchema: { type: "object", required: ["order"] } });
  server.troupe.member("broken", { expose: true, tools: ["SECRET"] });
  const ask = async (name) =>
    (await server.http(`/agents/${name}/execute`, { message: "hi" }, ANN)).body.detail;
  assert.match(await ask("strict"), /order/);
  for (const name of ["broken", "editor"]) {
    assert.doesNotMatch(await ask(name), /SECRET/);
    assert.match(server.errors.splice(0).join(), /SECRET/);
  }

  const options = { port: 0, authenticate: login, onError() {} };
  await using unloaded = await serve(() => Promise.reject(new Error("SECRET")), options);
  const tells = async (caller) => /SECRET/.test(await (await fetch(`${unloaded.url}/agents`, caller)).text());
  assert.deepEqual([await tells(ANN), await tells(OLA)], [false, true]);
});

Deno.test("a workflow's output gives a user the variables that its schema names, and no others", async () => {
  await using server = await served({ authenticate: login });
  const outputSchema = { type: "object", properties: { receipt: { type: "string" } } };
  const charge = () => ({ receipt: "R-1", margin: "SECRET" });
  server.troupe.sequential("order", [charge], { expose: true, outputSchema });
  const { output, variables } = (await server.http("/workflows/order/run", {}, ANN)).body;
  const { choices } = (await server.http("/v1/chat/completions", {
    model: "order",
    messages: [{ role: "user", content: "go" }],
  }, ANN)).body;
  assert.deepEqual([output, variables, choices[0].message.content], [
    { receipt: "R-1" },
    {},
    '{"receipt":"R-1"}',
  ]);
});
