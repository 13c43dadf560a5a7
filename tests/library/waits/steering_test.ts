import assert from "node:assert/strict";
import { storeTest } from "../../support/stores.ts";
import { probe, says, teamWith, textsOf, until, who } from "../../support/team.ts";
import { assertReplaysAlike, eventsOf } from "./support.ts";

storeTest("a message from another team keeps an agent going that was about to end", async (store) => {
  await using sender = await teamWith([], { store });
  await using troupe = await teamWith(async (request) => {
    if (textsOf(request).includes("In French")) return "Bonjour";
    await sender.send("r", "In French");
    return "Hello";
  }, { store });
  assert.equal(await troupe.run(troupe.member("clerk"), "Greet", { runId: "r" }).text(), "Bonjour");
  await assert.rejects(sender.send("r", "Again"), { code: "conflict" });
  await assertReplaysAlike(troupe, "r");
});

storeTest("messages to a waiting run go after the tool's result, in order", async (store) => {
  await using troupe = await teamWith([{ calls: [["pay"]] }, "done"], { store });
  const clerk = troupe.member("clerk", { tools: [probe("pay", { approval: true })] });
  const { runId } = await troupe.run(clerk, "Go").result;
  for (const message of ["One", "Two"]) await troupe.send(runId, message);
  await assert.rejects(troupe.send(runId, " "), { code: "config_invalid" });
  await troupe.answer(runId, { approved: true }).text();
  assert.deepEqual(textsOf(troupe.requests[1]).slice(2), ["pay ran", "One", "Two"]);
  await assertReplaysAlike(troupe, runId);
});

Deno.test("a message goes to the agent that holds the conversation, and not to one that it called", async () => {
  await using troupe = await teamWith(async (request) => {
    if (who(request) === "helper") {
      // The sender must not have to wait for the hand-off to end.
      let isSent = false;
      troupe.send("r", "Hurry").then(() => isSent = true);
      await until(() => isSent);
      return "helped";
    }
    return request.messages.length > 1 ? "done" : { calls: [["handoff_to_helper", { query: "Help" }]] };
  });
  troupe.member("helper");
  await troupe.run(troupe.member("boss", { canCall: ["helper"] }), "Go", { runId: "r" }).text();
  assert.deepEqual(troupe.requests.map((request) => [who(request), textsOf(request).at(-1)]), [
    ["boss", "Go"],
    ["helper", "Help"],
    ["boss", "Hurry"],
  ]);
});

Deno.test("a message that is sent between agents goes to the next", async () => {
  await using troupe = await teamWith(says);
  const flow = troupe.sequential("flow", [troupe.wait("gate", { signal: "go" }), troupe.member("clerk")]);
  const { runId } = await troupe.run(flow, "Go").result;
  await troupe.send(runId, "Be brief");
  await troupe.signal(runId, "go").text();
  assert.deepEqual(troupe.requests.map(textsOf), [["Go", "Be brief"]]);
});

Deno.test("a message that no agent is left to read is a warning", async () => {
  for (const end of [(troupe, id) => troupe.signal(id, "go").text(), (troupe, id) => troupe.cancel(id)]) {
    await using troupe = await teamWith([]);
    const { runId } = await troupe.run(troupe.wait("gate", { signal: "go" }), "Go").result;
    await troupe.send(runId, "Hello?");
    await end(troupe, runId);
    assert.match(troupe.warnings.join(), /before any agent could read a message/);
  }
});

storeTest("a message that races the run's end is either read or refused", async (store) => {
  await using troupe = await teamWith(says, { store });
  const clerk = troupe.member("clerk");
  for (let turns = 0; turns < 8; turns++) {
    const run = troupe.run(clerk, "Go");
    await run.accepted;
    let waited = 0;
    await until(() => waited++ >= turns);
    const message = `Message ${turns}`;
    const isSent = await troupe.send(run.id, message).then(
      () => true,
      ({ code }) => assert.equal(code, "conflict"),
    );
    await run.text();
    assert.equal(textsOf(troupe.requests.at(-1)).includes(message), Boolean(isSent));
    assert.equal((await eventsOf(troupe, run.id, "message.received")).length, isSent ? 1 : 0);
  }
});
