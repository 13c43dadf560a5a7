import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../../support/cli.ts";
import { inTerminal, terminalTest } from "../../support/pty.ts";
import { asked, openDesk, refunding, stall } from "./desk.ts";
import { openOrders } from "./orders.ts";

const [CTRL_C, CTRL_D, UP] = ["\x03", "\x04", "\x1b[A"];
const PROMPT = "› ";
const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;

terminalTest("Ctrl+C in mid-stream cancels the request and keeps the conversation", async () => {
  await using desk = await openDesk(({ n }) => n === 1 ? stall("Half") : `Reply-${n}`);
  const screen = inTerminal(desk.project, ["chat"]);
  await screen.expect(PROMPT);
  screen.type("one\rtwo\r");
  await screen.expect("Half");
  screen.type(CTRL_C);
  await desk.model.requests[1].closed;
  await screen.expect("cancelled");
  await screen.expect(PROMPT);
  screen.type(`dropped${CTRL_C}three\r`);
  await screen.expect("Reply-2");
  screen.type(CTRL_D);
  assert.equal((await screen.ended).code, 0);
  const { raw } = desk.model.requests[2];
  assert.match(raw, /Reply-0.*three/);
  assert.doesNotMatch(raw, /dropped/);
});

terminalTest("a paste is one message, which the next chat's history has too", async () => {
  await using desk = await openDesk(({ n }) => `Reply-${n}`);
  const first = inTerminal(desk.project, ["chat"]);
  await first.expect(PROMPT);
  first.type(`see ${paste("a\r\tb\r/clear")} please\r${CTRL_D}`);
  const { stdout } = await first.ended;
  assert.ok(
    stdout.lastIndexOf("\x1b[?2004l") > stdout.lastIndexOf("\x1b[?2004h"),
    "bracketed paste is left on",
  );

  const second = inTerminal(desk.project, stdout.match(/troupe (chat [\w -]+)/)![1].split(" "));
  await second.expect("2 messages so far");
  second.type(`${UP}\r${CTRL_D}`);
  await second.ended;
  assert.deepEqual(desk.model.requests.map(asked), Array(2).fill("see a\n\tb\n/clear please"));
  assert.match(desk.model.requests[1].raw, /Reply-0/);
});

terminalTest("run asks for each approval on the spot", async () => {
  await using desk = await openDesk(refunding("1", "2"));
  const screen = inTerminal(desk.project, ["run", "clerk", "Refund both"]);
  await screen.expect("Run it?");
  screen.type("yesterday\r");
  await screen.expect("Run it?");
  assert.deepEqual(desk.refunds(), []);
  screen.type("y\r");
  await screen.expect("wants to run");
  await screen.expect("Run it?");
  screen.type("no, once is enough\r");
  assert.deepEqual([(await screen.ended).code, desk.refunds().length], [0, 1]);
  assert.match(desk.model.requests[1].results.join(), /once is enough/);
});

terminalTest("a yes that was typed ahead approves nothing, and a later chat asks again", async () => {
  await using desk = await openDesk(refunding("1"));
  const first = inTerminal(desk.project, ["chat", "--session", "s"]);
  await first.expect(PROMPT);
  first.type("Refund it\ry\r");
  await first.expect("Run it?");
  first.type("later\r");
  assert.deepEqual([(await first.ended).code, desk.refunds()], [3, []]);

  const second = inTerminal(desk.project, ["chat", "--session", "s"]);
  await second.expect("Run it?");
  second.type("y\r");
  await second.expect("refunded 1");
  second.type(CTRL_D);
  assert.deepEqual([(await second.ended).code, desk.refunds()], [0, ["1"]]);
});

terminalTest("Ctrl+C at an approval cancels the run", async () => {
  await using desk = await openDesk(refunding("1"));
  const screen = inTerminal(desk.project, ["run", "clerk", "Refund it"]);
  await screen.expect("Run it?");
  screen.type(CTRL_C);
  assert.deepEqual([(await screen.ended).code, desk.refunds()], [130, []]);
});

terminalTest(
  "a terminal gets each answer once, in colour unless told otherwise, and no model's escapes",
  async () => {
    await using desk = await openDesk(({ n }) => `Reply-${n} \x1b]0;title\x07\x1b[2J`);
    const coloured = await inTerminal(desk.project, ["run", "both", "Hello"], { NO_COLOR: "" }).ended;
    const plain = await inTerminal(desk.project, ["run", "pair", "Hello", "--no-color"], { NO_COLOR: "" })
      .ended;
    assert.deepEqual([coloured, plain].map(({ stdout }) => stdout.includes("\x1b[32m")), [true, false]);
    const shown = coloured.stdout + plain.stdout;
    assert.deepEqual(shown.match(/Reply-\d/g)!.sort(), ["Reply-0", "Reply-1", "Reply-2", "Reply-3"]);
    assert.ok(!["\x1b]", "\x07", "\x1b[2J"].some((escape) => shown.includes(escape)));
  },
);

terminalTest("closing the terminal cancels the turn, so that its session is free", async () => {
  await using desk = await openDesk(() => stall("Half"));
  const screen = inTerminal(desk.project, ["chat"]);
  await screen.expect(PROMPT);
  screen.type("Hello\r");
  await screen.expect("Half");
  screen.close();
  await desk.model.requests[0].closed;
  await until(
    "the cancel",
    async () => (await desk.project.json("runs", "list")).runs[0].status === "cancelled",
  );
});

terminalTest(
  "a line typed during a reply steers it, and a command or half a line waits for the prompt",
  async () => {
    const release = Promise.withResolvers<string>();
    await using desk = await openDesk(({ n }) => n ? `Reply-${n}` : release.promise);
    const screen = inTerminal(desk.project, ["chat"]);
    await screen.expect(PROMPT);
    screen.type("one\r");
    await until("the request", () => desk.model.requests.length);
    screen.type("be briex\x7ff");
    await screen.expect("be brief");
    screen.type("\r");
    await screen.expect("  › be brief");
    screen.type("/cost\rtw");
    release.resolve("Reply-0");
    await screen.expect("2 model calls");
    await screen.expect("/cost");
    screen.type(`o\r${CTRL_D}`);
    await screen.ended;
    assert.deepEqual(desk.model.requests.map(asked), ["one", "be brief", "two"]);
    assert.equal((await desk.project.json("runs", "list")).runs.length, 2);
  },
);

terminalTest("a line that no agent of the run could read opens the next turn", async () => {
  await using project = openOrders();
  project.write("hang", "");
  const screen = inTerminal(project, ["chat", "order"]);
  await screen.expect(PROMPT);
  screen.type("one\r");
  await until("the charge", () => project.ledger().length);
  screen.type("two\rthr");
  await screen.expect("› thr");
  rmSync(join(project.dir, "hang"));
  await screen.expect("completed");
  await screen.expect("completed");
  screen.type(`ee\r${CTRL_D}`);
  await screen.ended;
  const { runs } = await project.json("runs", "list");
  assert.deepEqual(runs.map(({ message }: { message: string }) => message), ["three", "two", "one"]);
});
