import assert from "node:assert/strict";
import { workflow } from "../../../mod.ts";
import { callsThenDone, lastText, probe, teamWith, textsOf, who } from "../../support/team.ts";
import { as } from "../server/support.ts";
import { agUi, ANN, desk, useChat } from "./support.ts";

const lastAsked = ({ model }) => textsOf(model.requests.at(-1));
const shownOnReload = async (server) => (await useChat(server, ANN)).shown();

Deno.test("a regenerate and an edit replace their turn and all later ones, before and after a reload", async () => {
  await using server = await desk();
  const chat = await useChat(server, ANN);
  for (const text of ["one", "two", "three"]) await chat.say(text);
  await chat.regenerate();
  await chat.regenerate({ messageId: chat.messages[3].id });
  assert.deepEqual(lastAsked(server), ["one", "Heard one (1)", "two"]);
  await chat.assertAsStored();
  for (const text of ["2", "two"]) await chat.sendMessage({ text, messageId: chat.messages[2].id });
  assert.deepEqual([server.model.requests.length, chat.messages.length], [7, 4]);
  await chat.assertAsStored();

  const reloaded = await useChat(server, ANN);
  await reloaded.sendMessage({ text: "1", messageId: reloaded.messages[0].id });
  await reloaded.regenerate();
  await reloaded.say("next");
  assert.deepEqual(lastAsked(server), ["1", "Heard 1 (1)", "next"]);
  await reloaded.assertAsStored();
});

Deno.test("what a replaced turn did is repeated only on its user's yes, who learns nothing hidden", async () => {
  await using server = await desk();
  const chat = await useChat(server, ANN, { name: "discreet" });
  await chat.say("outage");
  server.model.isDown = false;
  await chat.regenerate();
  await chat.regenerate();
  const { state, approval } = chat.part("tool-look");
  assert.deepEqual([state, server.look.calls.length], ["approval-requested", 1]);
  const [{ runId }] = await server.troupe.runs.list();
  const seen = await (await server.raw(`/runs/${runId}`, undefined, as(ANN))).text();
  assert.doesNotMatch(seen, /found/);
  const forged = await server.raw(`/runs/${runId}/approvals/${approval.id}`, { value: "forged" }, as(ANN));
  assert.equal((await forged.text(), forged.status), 403);

  await chat.sendMessage({ text: "hello", messageId: chat.messages[0].id });
  await chat.sendMessage({ text: "outage", messageId: chat.messages[0].id });
  assert.deepEqual([chat.part("tool-look").state, server.look.calls.length], ["approval-requested", 1]);
  await chat.say("never mind");
  assert.match(chat.shown().at(-1), /Heard never mind/, "a call that is passed over locks no chat");
});

Deno.test("an edit of the answer to a question keeps what came before it", async () => {
  await using server = await desk();
  const chat = await useChat(server, ANN);
  for (const text of ["ask", "red"]) await chat.say(text);
  await chat.sendMessage({ text: "blue", messageId: chat.messages[2].id });
  assert.deepEqual(lastAsked(server), ["ask", "On it.\n\nWhich?", "blue"]);
  const reloaded = await useChat(server, ANN);
  assert.deepEqual(reloaded.shown(), ["ask", "On it.\n\nWhich?", "blue", "Heard blue (3)"]);

  await chat.regenerate();
  assert.deepEqual(lastAsked(server), ["ask", "On it.\n\nWhich?", "blue"]);
  await reloaded.sendMessage({ text: "green", messageId: reloaded.messages[2].id });
  assert.deepEqual(await shownOnReload(server), ["ask", "On it.\n\nWhich?", "green", "Heard green (3)"]);
  await chat.sendMessage({ text: "hello", messageId: chat.messages[0].id });
  assert.deepEqual([lastAsked(server), await shownOnReload(server)], [["hello"], [
    "hello",
    "Heard hello (1)",
  ]]);
});

Deno.test("a user who regenerates cannot change the arguments that a function chose", async () => {
  await using server = await desk();
  const charge = probe("charge", { parameters: { type: "object" } });
  const run = (_input, ctx) => ctx.run(charge, { amount: 100 });
  server.troupe.workflow(workflow({ name: "buy", expose: true, uses: [charge], run }));
  const chat = await useChat(server, ANN, { name: "buy" });
  await chat.say("one");
  await chat.regenerate();
  const [{ runId, waiting: [{ id }] }] = await server.troupe.runs.list();
  const statuses = [];
  for (const answer of [{ arguments: { amount: 1 } }, { approved: true }]) {
    const response = await server.raw(`/runs/${runId}/approvals/${id}`, answer, as(ANN));
    statuses.push((await response.text(), response.status));
  }
  assert.deepEqual(statuses, [403, 202]);
});

Deno.test("a turn is replaced even once it is summarised and its run is pruned", async () => {
  const pay = probe("pay");
  const script = (request) => request.tools.length ? callsThenDone(["pay"])(request) : "A summary.";
  await using team = await teamWith(script);
  const agent = team.member("a", { tools: [pay], context: { maxTurns: 1, keepTurns: 1 } });
  for (const runId of ["r1", "r2", "r3"]) await team.run(agent, runId, { session: "s", runId }).result;
  await team.store.prune("2999-01-01T00:00:00Z");
  await assert.rejects(team.run(agent, "go", { session: "s", replaces: "r9" }).result, { code: "not_found" });
  const { runId, waiting } = await team.run(agent, "again", { session: "s", replaces: "r1" }).result;
  assert.deepEqual([textsOf(team.requests.at(-1)), waiting[0].earlier], [["again"], "pay ran"]);
  await team.answer(runId, { approved: false }).result;
  assert.match(textsOf(team.requests.at(-1)).at(-1), /had been done before.*pay ran/);
  const { transcript } = await team.sessions.get("s");
  assert.deepEqual([transcript[0].id, transcript.length, pay.calls.length], [runId, 4, 3]);
});

Deno.test("an edit over AG-UI replaces its turn, and the same message again changes nothing", async () => {
  await using server = await desk();
  const agent = agUi(server, ANN);
  for (const text of ["one", "two"]) await agent.say(text);
  for (const content of ["2", "two", "two"]) {
    agent.setMessages([...agent.messages.slice(0, 2), { id: agent.messages[2].id, role: "user", content }]);
    await agent.again();
  }
  assert.deepEqual([server.model.requests.length, lastAsked(server)], [4, ["one", "Heard one (1)", "two"]]);
  const reloaded = agUi(server, ANN);
  await reloaded.again();
  assert.deepEqual(reloaded.shown(), agent.shown());
});

Deno.test("an AG-UI client runs its own tools, and cannot stand in for the team's", async () => {
  await using server = await desk();
  server.troupe.member("bare", { expose: true, tools: ["calculator"] });
  const tool = (name) => ({ name, description: "The page's own.", parameters: { type: "object" } });
  const agent = agUi(server, ANN, { name: "bare" });
  server.troupe.member("unused", { tools: [probe("verify")] });
  server.model.calls.paint = [["pick", { hint: "warm" }]];
  agent.addMessage({ id: "m1", role: "user", content: "paint" });
  await agent.again({ tools: ["pick", "verify", "calculator"].map(tool) });
  assert.deepEqual(server.model.requests[0].tools.map(({ name }) => name), ["pick", "calculator"]);
  assert.notEqual(server.model.requests[0].tools[1].description, "The page's own.");
  const [call] = agent.messages.at(-1).toolCalls;
  assert.deepEqual([call.function.arguments, agent.pendingInterrupts], ['{"hint":"warm"}', []]);

  agent.addMessage({ id: "t1", role: "tool", toolCallId: call.id, content: "ochre" });
  await agent.again();
  assert.deepEqual(agent.shown().slice(2), ["tool: ochre", "assistant: Got ochre"]);

  agent.addMessage({ id: "m2", role: "user", content: "paint" });
  await agent.again({ tools: [tool("pick")] });
  await agent.say("never mind");
  assert.match(agent.shown().at(-1), /Heard never mind/, "a user's message is no tool's result");
});

Deno.test("work that a replaced turn gave to others is not repeated unasked, in whatever words", async () => {
  for (const [key, tool, isPruned] of [["canSpawn", "start_b", false], ["canCall", "handoff_to_b", true]]) {
    const pay = probe("pay");
    await using team = await teamWith((request) =>
      callsThenDone(who(request) === "b" ? ["pay"] : [tool, { query: lastText(request) }])(request)
    );
    const agent = team.member("a", { [key]: [team.member("b", { tools: [pay] })] });
    await team.run(agent, "Pay.", { session: "s", runId: "r" }).result;
    if (isPruned) await team.store.prune("2999-01-01T00:00:00Z");
    const { waiting } = await team.run(agent, "Do pay.", { session: "s", replaces: "r" }).result;
    assert.deepEqual([waiting[0].tool, pay.calls.length], [tool, 1]);
  }
});

Deno.test("a failed run whose turn was replaced does not come back", async () => {
  await using team = await teamWith([new Error("Down."), "Two.", "Three.", "One."]);
  const agent = team.member("a");
  await team.run(agent, "one", { session: "s", runId: "r" }).result;
  await team.run(agent, "two", { session: "s", replaces: "r" }).result;
  await team.run(agent, "three", { session: "s" }).result;
  assert.match((await team.resume("r").result).error.message, /has been replaced/);
  assert.deepEqual(textsOf({ messages: (await team.sessions.get("s")).transcript }), [
    "two",
    "Two.",
    "three",
    "Three.",
  ]);
});
