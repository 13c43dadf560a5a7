import assert from "node:assert/strict";
import { createTroupe } from "../../mod.ts";
import { KEY_ENV } from "../support/keys.ts";
import { read } from "../support/checkout.ts";
import { Project, until } from "../support/cli.ts";
import { DAY, MINUTE } from "../support/clock.ts";

/**
 * The example's plugin, in a process whose clock is `BEHIND`, and which is killed once the act `KILL_IN` has
 * reached the outside world and before Troupe has heard so.
 */
const DOOMED_SHOP = `
  import shop from "${import.meta.resolve("../../examples/orders/shop.ts")}";
  import { fakeClock } from "${import.meta.resolve("../support/clock.ts")}";
  fakeClock(Date.now() - Number(Deno.env.get("BEHIND")));
  const doomed = (name, act) => act && (async (...args) => {
    const result = await act(...args);
    if (name === Deno.env.get("KILL_IN")) Deno.kill(Deno.pid, "SIGKILL");
    return result;
  });
  const steps = shop.steps.map((step) => (
    { ...step, run: doomed(step.name, step.run), undo: doomed("undo " + step.name, step.undo) }
  ));
  export default { ...shop, steps };`;

const ORDER = ["run", "order", "--run-id", "A-1", "--var", "order=A-1", "--var", "cents=5900"];

async function shop() {
  const project = new Project({ "agents.yaml": read("examples/orders/agents.yaml"), "shop.ts": DOOMED_SHOP });
  project.env.TROUPE_STORE = `${project.dir}/runs.db`;
  const observer = await createTroupe({ store: project.env.TROUPE_STORE, env: KEY_ENV });
  const start = (args, killIn = "") => project.start(args, { env: { KILL_IN: killIn } });
  async function stage() {
    const { status, waiting } = await observer.runs.get("A-1");
    return status === "waiting" ? `${waiting[0].kind} ${waiting[0].tool}` : status;
  }
  return {
    stage,
    /** Sets the clock of the processes that start next, so that their timers are due sooner. */
    startAgo: (ms) => void (project.env.BEHIND = String(ms)),
    exitOf: async (...args) => (await start(args).ended).code,
    async killedIn(act, ...args) {
      const { child, ended } = start(args, act);
      const { stderr } = await ended;
      assert.equal(child.signalCode, "SIGKILL", stderr);
      // This saves the seconds that the dead process's lease would last.
      const { lease } = await observer.store.get("A-1");
      await observer.store.renew([{ runId: "A-1", owner: lease.owner }], 0);
    },
    async workerKilledAt(expected) {
      const { child, ended, seen } = start(["worker"]);
      await until(() => `${expected}: ${seen.stderr}`, async () => await stage() === expected);
      child.kill("SIGKILL");
      await ended;
    },
    ledger: () => project.read("ledger.log").split("\n").slice(0, -1).map((line) => line.split("\t")[0]),
    async [Symbol.asyncDispose]() {
      await observer.close();
      await project[Symbol.asyncDispose]();
    },
  };
}

Deno.test("an order is charged, booked and confirmed once, with a process killed at each stage", async () => {
  await using orders = await shop();
  orders.startAgo(MINUTE);
  await orders.killedIn("charge", ...ORDER);
  assert.equal(await orders.exitOf("resume", "A-1"), 3);
  assert.equal(await orders.stage(), "timer cool_off");
  orders.startAgo(0);
  await orders.killedIn("book", "worker");
  await orders.workerKilledAt("in_doubt book");
  assert.equal(await orders.exitOf("approve", "A-1", "--value", '{"booking": "B-A-1"}'), 3);
  assert.equal(await orders.stage(), "signal picked_up");
  assert.equal(await orders.exitOf("signal", "A-1", "carrier", "{}"), 2);
  await orders.killedIn("confirm", "signal", "A-1", "carrier", '{"tracking": "P-7"}');
  await orders.workerKilledAt("completed");
  assert.deepEqual(orders.ledger(), [
    "charge 5900 for A-1",
    "book a pickup of A-1",
    "mail: A-1 is on its way as P-7",
  ]);
});

Deno.test("an order that the carrier never takes is refunded once, with a process killed at each stage", async () => {
  await using orders = await shop();
  orders.startAgo(5 * DAY);
  assert.equal(await orders.exitOf(...ORDER), 3);
  orders.startAgo(4 * DAY);
  assert.equal(await orders.exitOf("resume", "A-1"), 3);
  assert.equal(await orders.stage(), "signal picked_up");
  orders.startAgo(0);
  await orders.killedIn("undo book", "worker");
  await orders.workerKilledAt("in_doubt undo book");
  await orders.killedIn("undo charge", "approve", "A-1", "--value", "null");
  await orders.workerKilledAt("in_doubt undo charge");
  // The refund has an idempotency key, so it is safe to send again.
  await orders.killedIn("apologise", "approve", "A-1");
  await orders.workerKilledAt("completed");
  assert.deepEqual(orders.ledger(), [
    "charge 5900 for A-1",
    "book a pickup of A-1",
    "cancel B-A-1",
    "refund R-A-1",
    "mail: sorry, we could not send A-1",
  ]);
});
