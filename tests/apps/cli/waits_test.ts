import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { openStore } from "../../../plugins/stores/mod.ts";
import { until } from "../../support/cli.ts";
import { inTerminal, terminalTest } from "../../support/pty.ts";
import { asking, openDesk, refunding, stall } from "./desk.ts";
import { openOrders } from "./orders.ts";

/** Starts a workflow, and resolves while its charge is under way. */
async function charging(project: ReturnType<typeof openOrders>, name: string) {
  project.write("hang", "");
  const started = project.start(["run", name, "--run-id", "r1"]);
  await until("the charge", () => project.ledger().length);
  return { ...started, release: () => rmSync(join(project.dir, "hang")) };
}

Deno.test("bad arguments leave an approval open, and good ones run in place of the model's", async () => {
  await using desk = await openDesk(refunding("1"));
  const { project } = desk;
  await project.run("run", "clerk", "Hello", "--run-id", "r1");
  const refused = await Promise.all([
    project.run("approve", "r1", "--arguments", "{order: 2}"),
    project.run("approve", "r1", "--arguments", '{"order": {}}'),
    project.run("approve", "r1", "--arguments", "null"),
    project.run("answer", "r1", "--value", "yes"),
  ]);
  assert.deepEqual([refused.map(({ code }) => code), desk.refunds()], [[2, 2, 2, 2], []]);
  assert.equal((await project.run("approve", "r1", "--arguments", '{"order": "2"}', "--by", "ada")).code, 0);
  assert.deepEqual(desk.refunds(), ["2"]);
  assert.match(
    (await project.run("runs", "show", "r1")).stdout,
    /edited and approved by ada: \{"order":"2"\}/,
  );
});

Deno.test("a question shows its choices, and its answer stays text", async () => {
  await using desk = await openDesk(asking, { tools: ["ask_user"] });
  const { code, stderr } = await desk.project.run("run", "clerk", "Hello", "--run-id", "r1");
  assert.equal(code, 3);
  assert.match(stderr, /clerk asks\n +Which one\?\n +1\. red\n +2\. blue\n +troupe answer r1 --value TEXT/);
  assert.equal((await desk.project.run("answer", "r1", "--value", "1.50")).stdout, "Told: 1.50\n");
});

Deno.test("a signal's wait names its command, and takes only a payload that fits", async () => {
  await using project = openOrders();
  const { code, stderr } = await project.run("run", "ship", "--run-id", "r1");
  assert.equal(code, 3);
  assert.match(stderr, /waits for the signal carrier\n.*expires at .*\n +troupe signal r1 carrier/);
  assert.match((await project.run("runs", "list")).stdout, /r1 +ship +waiting .* signal: carrier/);
  const refused = await Promise.all([
    project.run("signal", "r1", "carrier", "P-1"),
    project.run("signal", "r1", "carrier", "{}"),
    project.run("approve", "r1"),
  ]);
  assert.deepEqual(refused.map(({ code }) => code), [2, 2, 1]);
  const send = () => project.json("signal", "r1", "carrier", '{"id": "P-1"}', "--idempotency-key", "k");
  assert.deepEqual([(await send()).variables.parcel, (await send()).exit], [{ id: "P-1" }, 0]);
});

Deno.test("a signal by another name than the awaited one draws a warning", async () => {
  await using project = openOrders();
  const started = await project.run("run", "ship", "--run-id", "r1");
  assert.match(started.stderr, /as it expires: troupe worker\n$/);
  const { code, stderr } = await project.run("signal", "r1", "carier", '{"id": "P-1"}');
  assert.deepEqual([code, stderr.includes('not waiting for "carier"')], [3, true]);
});

Deno.test("an undo offers neither to repeat a step in doubt nor to resume what it has undone", async () => {
  await using project = openOrders();
  const { ended } = await charging(project, "order");
  await project.run("cancel", "r1");
  await ended;
  const asked = await project.run("undo", "r1");
  assert.match(asked.stderr, /The run started charge[^]*approve r1 --value JSON/);
  assert.doesNotMatch(asked.stderr, /run it again/);
  const { stderr } = await project.run("approve", "r1", "--value", '{"receipt": "c-1"}');
  assert.deepEqual(project.ledger(), ["charge", "refund c-1"]);
  assert.doesNotMatch(stderr, /troupe resume/);
});

Deno.test("a signal to a run that another process has is kept, and is no failure", async () => {
  await using project = openOrders();
  const { ended, release } = await charging(project, "ship");
  const { code, stderr } = await project.run("signal", "r1", "carrier", '{"id": "P-1"}');
  assert.deepEqual([code, stderr.includes("in another process")], [0, true]);
  release();
  assert.equal((await ended).code, 0);
});

for (const command of [["resume", "r1"], ["worker"], ["serve", "--port", "0"]]) {
  Deno.test(`a timer says when its run goes on, and ${command[0]} fires it`, async () => {
    await using project = openOrders();
    const { code, stderr } = await project.run("run", "later", "--run-id", "r1");
    const [, time] = stderr.match(
      /goes on at (.*) UTC, if a worker or a server is running[^]*troupe resume r1/,
    )!;
    assert.deepEqual([code, project.ledger()], [3, []]);
    await until("the time", () => Date.now() > Date.parse(`${time}Z`) + 1000);
    project.start(command);
    await until("the mail", () => project.ledger().length);
    assert.match((await project.run("runs", "show", "r1")).stdout, /timer: .* · fired/);
  });
}

Deno.test("list shows a schedule's next time, and serve fires it", async () => {
  const schedules = [
    { name: "yearly", cron: "0 2 1 7 *", timezone: "Europe/Berlin", run: "order" },
    { name: "often", cron: "* * * * * *", run: "order" },
  ];
  await using project = openOrders({ schedules });
  assert.match(
    (await project.run("list")).stdout,
    /yearly · schedule\n.*order\n.*Berlin\n +next: +\d+-07-01 00:00:00 UTC/,
  );
  project.start(["serve", "--port", "0"]);
  await until("a firing", () => project.ledger().includes("mail"));
});

Deno.test("a cancel during a step says that it may have taken effect", async () => {
  await using project = openOrders();
  const { ended } = await charging(project, "order");
  for (
    const { stderr } of [
      await project.run("cancel", "r1"),
      await ended,
      await project.run("runs", "show", "r1"),
    ]
  ) {
    assert.match(stderr, /charge was under way, and may have taken effect/);
    assert.doesNotMatch(stderr, /troupe approve/);
  }
});

Deno.test("a killed run shows as interrupted, with the three ways to settle its step", async () => {
  await using project = openOrders();
  (await charging(project, "order")).child.kill("SIGKILL");
  const store = await openStore(join(project.dir, ".troupe/troupe.db"));
  await until("the lease's end", async () => (await store.get("r1")).lease.expired).finally(() =>
    store.close()
  );
  assert.match((await project.run("runs", "list")).stdout, /r1 +order +interrupted/);
  const { stderr } = await project.run("runs", "show", "r1");
  assert.match(
    stderr,
    /idempotency key[^]*approve r1 # run it again\n.*approve r1 --value JSON.*\n.*deny r1/,
  );
  const { variables } = await project.json("approve", "r1", "--value", '{"receipt": "by hand"}');
  assert.deepEqual([variables.receipt, project.ledger()], ["by hand", ["charge", "mail"]]);
});

Deno.test("an undo that throws is tried again once a person says so, and one that is finished repeats nothing", async () => {
  await using project = openOrders();
  await project.run("run", "order", "--run-id", "r1");
  project.write("bank-down", "");
  const failed = await project.run("undo", "r1");
  assert.equal(failed.code, 1);
  assert.match(failed.stderr, /the bank is down[^]*To go on: troupe undo r1/);
  rmSync(join(project.dir, "bank-down"));
  const asked = await project.run("undo", "r1");
  assert.deepEqual([asked.code, project.ledger()], [3, ["charge", "mail"]]);
  assert.match(asked.stderr, /Its error: .*the bank is down[^]*approve r1 # run it again/);
  assert.match((await project.run("approve", "r1")).stderr, /Undone: charge\n.*Not undone.*: mail/);
  const { code, stdout } = await project.run("undo", "r1");
  assert.deepEqual([code, stdout], [0, ""]);
  const again = await project.json("undo", "r1");
  assert.deepEqual([again.exit, again.undone, again.not_undone], [0, ["charge"], ["mail"]]);
  assert.deepEqual(project.ledger(), ["charge", "mail", "refund c-1"]);
});

Deno.test("a workflow that undid itself says what, and its undo exits with 0 though the run failed", async () => {
  await using project = openOrders();
  const { code, stderr } = await project.run("run", "doomed", "--run-id", "r1");
  assert.equal(code, 1);
  assert.match(stderr, /no carrier[^]*Undone: charge/);
  assert.doesNotMatch(stderr, /troupe resume/);
  assert.match(
    (await project.run("runs", "show", "r1")).stdout,
    /undo · not undone: mail\n.*└ charge · undone/,
  );
  assert.equal((await project.run("undo", "r1")).code, 0);
});

Deno.test("send reaches a waiting run's agent, and is refused once the run has ended", async () => {
  await using desk = await openDesk(refunding("1"));
  const { project } = desk;
  await project.run("run", "clerk", "Hello", "--run-id", "r1");
  const send = () => project.json("send", "r1", "Be brief", "--idempotency-key", "k");
  assert.deepEqual([await send(), (await send()).exit], [{ run_id: "r1", read_by: null, exit: 0 }, 0]);
  await project.run("approve", "r1");
  assert.equal(desk.model.requests[1].raw.match(/Be brief/g).length, 1);
  assert.match((await project.run("runs", "show", "r1")).stdout, /message · Be brief/);
  assert.equal((await project.json("send", "r1", "Too late")).error.code, "conflict");
});

Deno.test("send names the agent that will read it", async () => {
  await using desk = await openDesk(() => stall("Hm"));
  desk.project.start(["run", "pair", "Hello", "--run-id", "r1"]);
  await until("the request", () => desk.model.requests.length);
  assert.match((await desk.project.run("send", "r1", "Be brief")).stderr, /pair › clerk reads it/);
});

Deno.test("a step that throws is named as having maybe acted, and a resume asks with its error", async () => {
  await using project = openOrders();
  const failed = await project.run("run", "booking", "--run-id", "r1");
  assert.equal(failed.code, 1);
  assert.match(failed.stderr, /warning: book .*may have taken effect/);
  const { code, stderr } = await project.run("resume", "r1");
  assert.deepEqual([code, project.ledger()], [3, ["book"]]);
  assert.match(
    stderr,
    /book, which failed and may have taken effect\n +Its error: .*the line dropped\n +It started/,
  );
});

Deno.test("a fork shows what a step gave before, and takes a value for it", async () => {
  await using project = openOrders();
  await project.run("run", "order", "--run-id", "r1");
  const { code, stderr } = await project.run("fork", "r1", "--at", "1", "--run-id", "r2");
  assert.equal(code, 3);
  assert.match(stderr, /Its result: \{"receipt":"c-1"\}\n.*run it again\n +troupe approve r2 --value JSON/);
  const { variables } = await project.json("approve", "r2", "--value", '{"receipt": "c-1"}');
  assert.deepEqual([variables.receipt, project.ledger()], ["c-1", ["charge", "mail"]]);
});

Deno.test("of two waits for one signal, --id names the one that it is for", async () => {
  await using project = openOrders();
  const { stderr } = await project.run("run", "parcels", "--run-id", "r1");
  const [, id] = stderr.match(/second waits for the signal carrier\n +troupe signal r1 carrier --id (\w+)/)!;
  const { waiting } = await project.json("signal", "r1", "carrier", '{"id": "P-2"}', "--id", id);
  assert.deepEqual(waiting.map(({ path }) => path.at(-1)), ["picked"]);
});

Deno.test("a chat goes on past a doubt, and exits with 3 only where it ends on one", async () => {
  await using project = openOrders();
  await project.run("run", "booking", "Book", "--session", "s");
  const chat = (stdin: string) => project.start(["chat", "booking", "--session", "s"], { stdin }).ended;
  const held = await chat("Book\n");
  assert.equal(held.code, 3);
  assert.match(held.stderr, /book may have taken effect[^]*troupe approve/);
  const { code } = await chat("/agent order\nAnother\n");
  assert.deepEqual([code, project.ledger()], [0, ["book", "charge", "mail"]]);
});

terminalTest("a fork keeps its source's results on the spot", async () => {
  await using project = openOrders();
  await project.run("run", "order", "--run-id", "r1");
  const screen = inTerminal(project, ["fork", "r1", "--at", "1"]);
  for (const keys of ["k", "y"]) {
    await screen.expect("Run it again?");
    screen.type(`${keys}\r`);
  }
  assert.deepEqual([(await screen.ended).code, project.ledger()], [0, ["charge", "mail", "mail"]]);
});

terminalTest("a call is edited on the spot, until its arguments fit", async () => {
  await using desk = await openDesk(refunding("1"));
  const screen = inTerminal(desk.project, ["run", "clerk", "Refund it"]);
  for (
    const [keys, outcome] of [["x", "is not JSON"], ["\x7f\x7f\x7f\x7f{}}", "error:"], [
      '\x7f\x7f7"}',
      "refunded 17",
    ]]
  ) {
    await screen.expect("Run it?");
    screen.type("e\r");
    await screen.expect("with: ");
    screen.type(`${keys}\r`);
    await screen.expect(outcome);
  }
  assert.deepEqual([(await screen.ended).code, desk.refunds()], [0, ["17"]]);
});

terminalTest("a question is answered on the spot by a choice's number", async () => {
  await using desk = await openDesk(asking, { tools: ["ask_user"] });
  const screen = inTerminal(desk.project, ["run", "clerk", "Hello"]);
  await screen.expect("Your answer");
  screen.type("2\r");
  assert.deepEqual([(await screen.ended).code, desk.model.requests[1].results], [0, ["blue"]]);
});

terminalTest("an approval that was answered from elsewhere meanwhile counts once", async () => {
  await using desk = await openDesk(refunding("1"));
  const screen = inTerminal(desk.project, ["run", "clerk", "Refund it", "--run-id", "r1"]);
  await screen.expect("Run it?");
  await desk.project.run("deny", "r1");
  screen.type("y\r");
  await screen.expect("does not count");
  assert.deepEqual([(await screen.ended).code, desk.refunds()], [0, []]);
});

terminalTest("a step in doubt is settled on the spot in each of the three ways", async () => {
  async function settle(...answers: [prompt: string, keys: string][]) {
    await using project = openOrders();
    const { ended, release } = await charging(project, "order");
    await project.run("cancel", "r1");
    await ended;
    release();
    const screen = inTerminal(project, ["resume", "r1"]);
    for (const [prompt, keys] of answers) {
      await screen.expect(prompt);
      screen.type(`${keys}\r`);
    }
    return [(await screen.ended).code, ...project.ledger()];
  }
  const refused: [string, string][] = [["Did it happen?", "y"], ["Its result?", ""]];
  const given: [string, string][] = [["Did it happen?", "y"], ["Its result?", "{}"]];
  assert.deepEqual(await settle(...refused, ...given), [0, "charge", "mail"]);
  assert.deepEqual(await settle(["Did it happen?", "r"]), [0, "charge", "charge", "mail"]);
  assert.deepEqual(await settle(["Did it happen?", "n"]), [1, "charge"]);
});

terminalTest("a terminal is asked nothing about a signal", async () => {
  await using project = openOrders();
  assert.equal((await inTerminal(project, ["run", "ship"]).ended).code, 3);
});
