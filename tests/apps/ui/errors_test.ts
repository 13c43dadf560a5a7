import assert from "node:assert/strict";
import { login, served } from "../server/support.ts";
import { lastText, until, untilAborted } from "../../support/team.ts";
import { agUi, ANN, OLA, useChat } from "./support.ts";

const script = (request, signal) =>
  ({
    fail: () => new Error('{"error":{"type":"overloaded"}}'),
    refuse: () => ({ text: "", stopReason: "refusal" }),
    decline: () => ({ text: "I would rather not.", stopReason: "refusal" }),
    hang: () => untilAborted(signal),
  })[lastText(request)]();

Deno.test("a failure and a wordless refusal reach either client as a sentence, and an operator has the cause", async () => {
  await using server = await served({ script, authenticate: login });
  const chat = await useChat(server, OLA, { name: "editor" });
  await chat.say("fail");
  assert.equal(chat.error.message, "The service is not available just now. Please try again shortly.");
  assert.match(chat.lastMessage.metadata.error.message, /overloaded/);
  await chat.say("refuse");
  assert.match(chat.error.message, /^Sorry, this is not/);
  await chat.say("decline");
  assert.deepEqual([chat.error, chat.shown().at(-1)], [undefined, "I would rather not."]);

  for (const [caller, knowsCause] of [[OLA, true], [ANN, false]] as const) {
    const agent = agUi(server, caller, { name: "editor", threadId: "other" });
    await agent.say("fail");
    const { message, metadata } = agent.events.at(-1);
    assert.match(message, /^The service is not available/);
    assert.equal(/overloaded/.test(metadata.error.message), knowsCause);
    await agent.say("refuse");
    assert.match(agent.events.at(-1).message, /^Sorry, this is not/);
  }
});

Deno.test("a refused message says why in a customer's words, whatever refuses it", async () => {
  await using server = await served({ script, authenticate: login, maxRuns: 2 });
  async function errorOf(caller: string, options = {}) {
    const chat = await useChat(server, ANN, { name: "editor", id: "new" });
    Object.assign(chat.transport, { headers: { "x-login": caller }, ...options });
    await chat.say("hang");
    return chat.error.message;
  }
  assert.match(await errorOf(""), /^Please sign in/);
  assert.equal(await errorOf(ANN, { api: `${server.url}/ui/nobody` }), "This chat is not available.");
  assert.equal(
    await errorOf(ANN, { api: `${server.url}/ui/editor/no/such/path` }),
    "This chat is not available.",
  );

  const ann = { user: "ann", labels: { tenant: "acme" } };
  await server.troupe.queue.submit("editor", "hang", { session: "new", ...ann });
  await until(() => server.troupe.requests.length);
  assert.match(await errorOf(ANN), /^Your last message is still being worked on\./);
  for (const _ of [1, 2]) {
    await server.http("/runs", { name: "editor", message: "hang" }, { headers: { "x-login": ANN } });
  }
  assert.match(await errorOf("bo acme"), /^We are very busy just now\./);
});
