import assert from "node:assert/strict";
import { LLMProviderError } from "../../mod.ts";
import { afterTool, callsThenDone, lastText, probe, resultsIn, teamWith, textsOf } from "../support/team.ts";

const isSummary = (request) => request.system.includes("summaries");
const echoing = (summary = "gist") => (request) => isSummary(request) ? summary : `re ${lastText(request)}`;
const SHORT = { context: { maxTurns: 3, keepTurns: 2 } };

async function converse(team, agent, ...messages) {
  let result;
  for (const message of messages) result = await team.run(agent, message, { session: "s" }).result;
  return result;
}

Deno.test("a session goes on from its history, and is one user's alone", async () => {
  await using team = await teamWith(echoing());
  const agent = team.member("a");
  for (const [user, message] of [["u", "one"], ["v", "two"], [undefined, "three"], ["u", "four"]]) {
    await team.run(agent, message, { session: "s", user }).text();
  }
  assert.deepEqual(team.requests.map(textsOf), [["one"], ["two"], ["three"], ["one", "re one", "four"]]);
  await team.sessions.delete("s", { user: "u" });
  await assert.rejects(team.sessions.get("s", { user: "u" }), { code: "not_found" });
  await assert.rejects(team.sessions.delete("s", { user: "u" }), { code: "not_found" });
  assert.equal((await team.sessions.get("s", { user: "v" })).transcript.length, 2);
});

Deno.test("a session takes one run at a time, and the conflict names it", async () => {
  await using team = await teamWith(callsThenDone(["pay"]));
  const agent = team.member("a", { tools: [probe("pay", { approval: true })] });
  const outcomes = await Promise.allSettled(
    ["r1", "r2"].map((runId) => team.run(agent, "go", { session: "s", runId }).result),
  );
  assert.deepEqual([outcomes[0].value.status, outcomes[1].reason.code], ["waiting", "conflict"]);
  await assert.rejects(team.run(agent, "go", { session: "s" }).result, { code: "conflict", message: /r1/ });
  await team.cancel("r1");
  assert.equal((await team.run(agent, "go", { session: "s" }).result).status, "waiting");
});

Deno.test("older turns become a summary, and the transcript stays whole", async () => {
  await using team = await teamWith(echoing());
  const result = await converse(team, team.member("a", SHORT), "1", "2", "3", "4");
  const [summary, reply] = team.requests.slice(-2);
  assert.match(lastText(summary), /re 1.*re 2/s);
  assert.doesNotMatch(lastText(summary), /re 3/);
  assert.match(textsOf(reply)[0], /summary.*gist/s);
  assert.deepEqual([textsOf(reply).slice(1), result.usage.modelCalls, result.stepCount], [
    ["3", "re 3", "4"],
    2,
    1,
  ]);

  const session = await team.sessions.get("s");
  assert.deepEqual([session.summary, session.messages.length, session.transcript.length], ["gist", 4, 8]);
  await converse(team, "a", "5", "6");
  assert.match(lastText(team.requests.findLast(isSummary)), /gist.*re 3/s);
  assert.deepEqual(await team.replay(await team.runs.export(result.runId)).result, result);
});

Deno.test("a summary that fails, is empty or is cut off loses nothing", async () => {
  for (const summary of [new Error("down"), " ", { text: "half", stopReason: "max_tokens" }]) {
    await using team = await teamWith(echoing(summary));
    const result = await converse(team, team.member("a", SHORT), "1", "2", "3", "4");
    assert.deepEqual([
      result.content,
      team.requests.at(-1).messages.length,
      (await team.sessions.get("s")).summary,
    ], ["re 4", 7, null]);
    assert.deepEqual(await team.replay(await team.runs.export(result.runId)).result, result);
  }
});

Deno.test("in one long task the oldest results become stubs, and no call loses its result", async () => {
  const read = probe("read", { run: () => "x".repeat(2000) });
  await using team = await teamWith(() => ({ calls: [["read"]] }));
  const run = team.run(team.member("a", { tools: [read], context: { maxTokens: 1500 } }), "go");
  const compactions = (await Array.fromAsync(run)).filter(({ type }) => type === "context.compacted");
  const results = resultsIn(team.requests.at(-1));
  assert.deepEqual([results.length, results.at(-1).length], [9, 2000]);
  assert.match(results[0], /removed to save room/);
  assert.ok(
    compactions.length > 0 && team.requests.every((request) => textsOf(request).join().length < 7000),
  );
});

Deno.test("a history that the model refuses as too long is shortened once, and then fails", async () => {
  const tooLong = new LLMProviderError("too long", { code: "provider_rejected", overflow: true });
  let most = 5;
  await using team = await teamWith((request) =>
    request.messages.length > most && !isSummary(request) ? tooLong : echoing()(request)
  );
  assert.equal((await converse(team, team.member("a"), "1", "2", "3", "4")).content, "re 4");
  assert.match(textsOf(team.requests.at(-1))[0], /gist/);
  most = 0;
  assert.equal((await converse(team, "a", "5")).error.message, "too long");
});

Deno.test("compact summarises all but the latest turn, at once", async () => {
  await using team = await teamWith(echoing());
  await converse(team, team.member("a"), "1", "2", "3");
  const before = await team.sessions.get("s");
  await team.sessions.compact("s", "a").text();
  const after = await team.sessions.get("s");
  assert.deepEqual([after.summary, textsOf(after), after.transcript], [
    "gist",
    ["3", "re 3"],
    before.transcript,
  ]);
  assert.ok(after.contextTokens < before.contextTokens);
  await team.sessions.compact("s", "a").text();
  assert.equal(team.requests.filter(isSummary).length, 1);
});

Deno.test("a session shows its actions and the agent's latest line of reasoning", async () => {
  await using team = await teamWith((request) =>
    afterTool(request)
      ? "Fixed."
      : { thinking: "The cache is stale.\nMore.", calls: [["echo", { text: "x" }]] }
  );
  await converse(team, team.member("a", { tools: ["echo"] }), "why?");
  const { actions: [{ time, ...action }], hypothesis } = await team.sessions.get("s");
  assert.deepEqual([action, hypothesis], [
    { agent: "a", tool: "echo", arguments: { text: "x" } },
    "The cache is stale.",
  ]);
  assert.equal(new Date(time).toISOString(), time);
});

Deno.test("a failed run that is resumed after its session went on does not turn the session back", async () => {
  let down = true;
  await using team = await teamWith((request) => down ? new Error("down") : echoing()(request));
  const { runId } = await converse(team, team.member("a"), "1");
  down = false;
  await converse(team, "a", "2");
  await team.resume(runId).text();
  const session = await team.sessions.get("s");
  assert.deepEqual(textsOf(session), ["1", "re 1", "2", "re 2"]);
  assert.deepEqual(textsOf({ messages: session.transcript }), ["1", "re 1", "2", "re 2"]);
});
