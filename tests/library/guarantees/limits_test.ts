import assert from "node:assert/strict";
import { createActor, toPromise } from "xstate";
import { LLMProviderError } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { folder, rough } from "../../plugins/mcp/support.ts";
import {
  callsThenDone,
  lastText,
  pause,
  probe,
  says,
  teamWith,
  tempFolder,
  who,
} from "../../support/team.ts";

const DOLLARS_PER_TOKEN = 1e-5;
const dollarsFor = ({ inputTokens, outputTokens }) => (inputTokens + outputTokens) * DOLLARS_PER_TOKEN;

/** A team whose `clerk` has a model with a price, which replies through `stream`. */
async function priced(stream, maxTokens = 50) {
  const provider = { name: "priced", stream, describe: () => Promise.resolve({ cost: dollarsFor }) };
  const team = await teamWith(says, { plugins: [{ name: "priced", providers: [provider] }] });
  team.member("clerk", { model: { id: "priced/model", maxTokens } });
  return team;
}

/** Bills a token for so many characters, and adds that to `bill`. */
function billing(bill, charactersPerToken) {
  return scripted(async (request) => {
    const usage = { inputTokens: Math.ceil(lastText(request).length / charactersPerToken), outputTokens: 10 };
    bill.usd += dollarsFor(usage);
    await pause(5);
    return { text: "ok", usage };
  }).providers[0].stream;
}

Deno.test("a batch of numbers, which take more tokens than words, keeps to its budget at any concurrency", async () => {
  for (const concurrency of [1, 50]) {
    const bill = { usd: 0 };
    await using files = await tempFolder();
    await using team = await priced(billing(bill, 1.5));
    const items = Array.from({ length: 60 }, (_, id) => ({ id, message: "12.5,7,".repeat(2000) }));
    await team.batch("clerk", items, { out: files.file("out.jsonl"), budgetUsd: 1, concurrency });
    assert.ok(bill.usd > 0.8 && bill.usd <= 1, `$${bill.usd} at a concurrency of ${concurrency}`);
  }
});

Deno.test("a call that fits a small limit only by the estimate is still made", async () => {
  await using team = await priced(billing({ usd: 0 }, 4));
  assert.equal(await team.run("clerk", "word ".repeat(800), { limits: { tokens: 1500 } }).text(), "ok");
});

Deno.test("streams that break off are counted, and are not retried past the limit", async () => {
  let attempts = 0;
  await using team = await priced((_request, stream) => {
    attempts++;
    stream.text("word ".repeat(720));
    return Promise.reject(
      new LLMProviderError("It broke off.", { code: "stream_interrupted", retryable: true }),
    );
  }, 1000);
  const { error, usage } = await team.run("clerk", "go", { limits: { costUsd: 0.012 } }).result;
  assert.deepEqual([error.code, attempts], ["budget_exceeded", 1]);
  assert.ok(usage.costUsd >= 900 * DOLLARS_PER_TOKEN && usage.costUsd <= 0.012, `$${usage.costUsd}`);
});

Deno.test("check bounds the config's limits, which a request may raise", async () => {
  await using team = await teamWith(() => ({ calls: [["echo", { text: "x" }]] }), {
    limits: { maxSteps: 2 },
  });
  team.member("a", { tools: ["echo"], maxIterations: 20 });
  const { modelCalls } = (await team.check()).bounds.a;
  const callsWith = async (limits) => (await team.run("a", "go", { limits }).result).usage.modelCalls;
  assert.ok(await callsWith({}) <= modelCalls);
  assert.ok(await callsWith({ maxSteps: 20 }) > modelCalls);
});

Deno.test("a run that began under an older config keeps to a never_reaches that holds since", async () => {
  const [store, pay] = [memoryStore(), probe("pay", { approval: true })];
  async function deployed(canCall, policies) {
    const script = (request) =>
      callsThenDone(who(request) === "front" ? ["handoff_to_back", { query: "x" }] : ["pay"])(request);
    const team = await teamWith(script, { store, policies });
    team.member("front", { canCall });
    team.member("back", { tools: [pay] });
    return team;
  }
  await using before = await deployed(["back"], []);
  const { runId } = await before.run("front", "go").result;
  await using after = await deployed([], [{ from: "front", neverReaches: "pay" }]);
  assert.deepEqual((await after.check()).errors, []);
  await after.answer(runId, { approved: true }).text();
  assert.deepEqual(pay.calls, []);
  assert.match(lastText(after.requests[0]), /must never reach "pay"/);
});

Deno.test("an approval for an MCP tool that its server does not list stops the run", async () => {
  using files = folder();
  const policies = ["bank__cuont", "bank__pid"].map((tool) => ({ tool, requires: "approval" }));
  await using team = await teamWith(says, { dir: files.dir, mcpServers: { bank: rough() }, policies });
  const { error } = await team.run(team.member("clerk", { tools: ["bank"] }), "go").result;
  assert.deepEqual([error.code, team.requests], ["config_invalid", []]);
  assert.match(error.message, /"bank__cuont", and guards nothing.*"bank__count"/);
});

Deno.test("an inspector is sent plain data, and never a model's key", async () => {
  const apiKey = "sk-dummy-0123456789";
  await using team = await teamWith(callsThenDone(["echo", { text: "x" }]));
  const agent = team.member("a", { model: { id: "scripted/model", apiKey }, tools: ["echo"] });
  const held = new Set();
  const inspect = ({ snapshot }) => void (snapshot?.machine && held.add(snapshot.context));
  await toPromise(
    createActor(team.sequential("line", [agent]), { input: { message: "go" }, inspect }).start(),
  );
  for (const value of held) {
    if (typeof value === "object") Object.values(value ?? {}).forEach((each) => held.add(each));
  }
  assert.ok(held.has("done"));
  assert.deepEqual([...held].filter((value) => value === apiKey || typeof value === "function"), []);
});
