import assert from "node:assert/strict";
import { assign, createMachine } from "xstate";
import { effect, signal } from "../../../mod.ts";
import { ago, DAY, HOUR } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { teamWith } from "../../support/team.ts";
import { assertReplaysAlike, reaches } from "./support.ts";

/** Sends a parcel, and reminds the carrier each day until it comes or is three days late. */
async function carrier(store, log = []) {
  const troupe = await teamWith([], { store });
  const note = (name) => effect(name, () => log.push(name));
  const delivery = createMachine({
    initial: "sending",
    states: {
      sending: { invoke: { src: note("send"), onDone: "sent" } },
      sent: {
        invoke: {
          src: signal("carrier"),
          onDone: { target: "arrived", actions: assign({ parcel: ({ event }) => event.output }) },
        },
        after: { [3 * DAY]: "lost" },
        initial: "quiet",
        states: {
          quiet: { after: { [DAY]: "reminding" } },
          reminding: { invoke: { src: note("remind"), onDone: "quiet" } },
        },
      },
      arrived: { type: "final" },
      lost: { type: "final" },
    },
    output: ({ context }) => ({ parcel: context.parcel ?? "lost" }),
  });
  troupe.sequential("flow", [troupe.machine("delivery", delivery)]);
  return Object.assign(troupe, { log });
}

storeTest("a machine's signal and afters are waits, which outlive its team", async (store) => {
  const first = await carrier(store);
  const { runId, status, waiting } = await first.run("flow", "Go").result;
  await first.close();
  assert.deepEqual([status, waiting.map(({ kind }) => kind).sort()], ["waiting", [
    "signal",
    "timer",
    "timer",
  ]]);
  await using troupe = await carrier(store);
  const ended = await troupe.signal(runId, "carrier", { id: 7 }).result;
  assert.deepEqual([ended.status, ended.variables, ended.waiting], ["completed", { parcel: { id: 7 } }, []]);
  await assertReplaysAlike(troupe, runId);
  assert.deepEqual(troupe.log, []);
});

storeTest("an after counts from when its state was entered, through every restart", async (store) => {
  const log = [];
  for (const before of [3 * DAY + HOUR, 2 * DAY, DAY - HOUR]) {
    await using troupe = await carrier(store, log);
    const carryOn = () => log.length ? troupe.resume("r") : troupe.run("flow", "Go", { runId: "r" });
    assert.equal((await ago(before, () => carryOn().result)).status, "waiting");
  }
  await using troupe = await carrier(store, log);
  troupe.queue.work();
  assert.deepEqual((await reaches(troupe, "r", "completed")).variables, { parcel: "lost" });
  await assertReplaysAlike(troupe, "r");
  assert.deepEqual(log, ["send", "remind", "remind"]);
});

Deno.test("a signal that is later than a machine's after loses to it", async () => {
  await using troupe = await carrier("memory");
  const { runId } = await ago(4 * DAY, () => troupe.run("flow", "Go").result);
  assert.deepEqual((await troupe.signal(runId, "carrier", 7).result).variables, { parcel: "lost" });
  await assertReplaysAlike(troupe, runId);
});

Deno.test("a signal that is earlier than a machine's after wins, however late it is read", async () => {
  await using troupe = await carrier("memory");
  const { runId } = await ago(4 * DAY, () => troupe.run("flow", "Go").result);
  await ago(4 * DAY - HOUR, () => troupe.queue.signal(runId, "carrier", 7));
  assert.deepEqual((await troupe.resume(runId).result).variables, { parcel: 7 });
  assert.deepEqual(troupe.log, ["send"]);
});

Deno.test("an after of under a second stays in the process", async () => {
  await using troupe = await teamWith([]);
  const blink = createMachine({
    initial: "on",
    states: { on: { after: { 20: "off" } }, off: { type: "final" } },
    output: { blinked: true },
  });
  const { runId, status } = await troupe.run(troupe.machine("blink", blink), "Go").result;
  assert.equal(status, "completed");
  await assertReplaysAlike(troupe, runId);
});
