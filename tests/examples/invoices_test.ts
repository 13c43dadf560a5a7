import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { createTroupe } from "../../mod.ts";
import { KEY_ENV } from "../support/keys.ts";
import { memoryStore } from "../../plugins/stores/mod.ts";
import { CHECKOUT, IN_CHECKOUT, read } from "../support/checkout.ts";
import { Project } from "../support/cli.ts";

const PAID = ["book INV-2 137000", "pay INV-2/1 137000"];
const TAKEN_BACK = [...PAID, "recall INV-2/1 137000", "unbook INV-2 137000"];
const UNDOS = { "undo pay": "recall", "undo book": "unbook" };

/** A folder with an empty ledger, to which the example writes in this process too. */
function office() {
  const project = new Project({ "ledger.log": "" });
  const path = process.env.LEDGER = join(project.dir, "ledger.log");
  return Object.assign(project, {
    store: join(project.dir, "runs.db"),
    ledger: () => readFileSync(path, "utf8").split("\n").slice(0, -1),
    clear: () => writeFileSync(path, ""),
  });
}

/** A copy of the example that imports Troupe's source, with edits to one file. In the checkout, it finds zod. */
async function example(file, ...edits) {
  await mkdir(join(CHECKOUT, "scratch"), { recursive: true });
  const dir = await mkdtemp(join(CHECKOUT, "scratch/invoices-"));
  for (const name of ["books.ts", "main.ts", "script.ts", "team.ts"]) {
    const source = (name === file ? edits : []).reduce((text, [from, to]) => {
      assert.ok(text.includes(from), from);
      return text.replace(from, to);
    }, read(`examples/invoices/${name}`));
    writeFileSync(join(dir, name), source.replace(/"@troupe\/agents(.*)"/g, '"../..$1/mod.ts"'));
  }
  const { createTeam } = await import(pathToFileURL(join(dir, "team.ts")).href);
  return { dir, createTeam, [Symbol.asyncDispose]: () => rm(dir, { recursive: true }) };
}

async function createTeam(store) {
  await using copy = await example();
  return await copy.createTeam(store);
}

function settle(team, runId, file, text = read(`examples/invoices/inbox/${file}.txt`)) {
  return team.run("settle", "", { runId, variables: { text } }).result;
}

/** Plays the manager, the bank, and an operator who looks each doubt up in the ledger. */
async function carryOn(team, ledger, cleared, doubts = new Set()) {
  for (let turns = 0; turns < 10; turns++) {
    const run = await team.runs.get("run");
    if (["completed", "failed"].includes(run.status)) return run;
    const [wait] = run.waiting;
    if (run.status !== "waiting") await team.resume("run").result;
    else if (wait.kind === "question") await team.answer("run", { value: { ok: true } }).result;
    else if (wait.kind === "signal") {
      await team.publish("transfer", "INV-2/1", { cleared }, { idempotencyKey: "webhook-1" });
    } else {
      assert.equal(wait.kind, "in_doubt");
      const act = UNDOS[wait.tool] ?? wait.tool;
      const line = ledger().find((line) => line.startsWith(act));
      doubts.add(`${act} ${line !== undefined}`);
      await team.answer("run", line ? { value: line.split(" ")[1] } : { approved: true }).result;
    }
  }
  assert.fail("The run does not end.");
}

/** A store as a process sees it that dies just after entry `last`, or else just before it writes the next. */
function dyingAt(store, last, isAtOnce) {
  let isDead = false;
  async function append(lease, entries, options) {
    const end = entries.at(-1)?.seq ?? 0;
    if (end < last || (end === last && !isAtOnce)) return await store.append(lease, entries, options);
    isDead = true;
    const kept = entries.filter(({ seq }) => seq <= last);
    if (kept.length) await store.append(lease, kept, kept.length === entries.length ? options : {});
    throw new Error("Killed.");
  }
  return new Proxy(store, {
    get(target, key) {
      const member = key === "append" ? append : target[key];
      if (key === "cursors") return dyingValues(member);
      if (typeof member !== "function") return member;
      return (...args) => isDead ? Promise.reject(new Error("Killed.")) : member.apply(target, args);
    },
  });
  function dyingValues(values) {
    return {
      get: (name) => values.get(name),
      swap: (...args) => isDead ? Promise.reject(new Error("Killed.")) : values.swap(...args),
    };
  }
}

/** This saves the seconds that a dead process's lease would last. */
async function expireLease(store) {
  const { lease } = await store.get("run");
  if (lease) await store.renew([{ runId: "run", owner: lease.owner }], 0);
}

Deno.test("invoices: a wrong price or a manager's no pays nothing, and a second copy is not paid again", async () => {
  await using books = office();
  await using team = await createTeam("memory");
  assert.deepEqual((await settle(team, "a", "overpriced")).output, {
    paid: 0,
    reason: "Not the agreed price: toner.",
  });
  assert.equal((await settle(team, "b", "large")).waiting[0].question, "Pay 1370.00 for INV-2?");
  assert.equal((await team.answer("b", { value: { ok: false } }).output()).paid, 0);
  assert.deepEqual(books.ledger(), []);

  await Promise.all([settle(team, "c", "small"), settle(team, "d", "small")]);
  const forged = await settle(team, "e", "", "Invoice INV-1\n1 x paper 5.00");
  assert.match(forged.error.message, /other input/);
  await team.publish("transfer", "INV-1/1", { cleared: true });
  for (const id of ["c", "d"]) assert.deepEqual((await team.runs.get(id)).output, { paid: 17000 });
  assert.deepEqual(books.ledger(), ["book INV-1 17000", "pay INV-1/1 17000"]);
});

Deno.test("invoices: a failed transfer is recalled once for two copies, and the invoice can then be paid", async () => {
  await using books = office();
  await using team = await createTeam("memory");
  await settle(team, "a", "small");
  await settle(team, "b", "small");
  await team.publish("transfer", "INV-1/1", { cleared: false });
  assert.equal((await settle(team, "c", "small")).status, "waiting");
  await team.publish("transfer", "INV-1/2", { cleared: true });
  const runs = await Promise.all(["a", "b", "c"].map((id) => team.runs.get(id)));
  assert.deepEqual(runs.map(({ status }) => status), ["failed", "failed", "completed"]);
  assert.deepEqual(books.ledger(), [
    ...["book INV-1 17000", "pay INV-1/1 17000", "recall INV-1/1 17000", "unbook INV-1 17000"],
    ...["book INV-1 17000", "pay INV-1/2 17000"],
  ]);
});

Deno.test("invoices: a copy from another user is told that the invoice has been paid", async () => {
  await using books = office();
  await using team = await createTeam("memory");
  await settle(team, "first", "small");
  const variables = { text: read("examples/invoices/inbox/small.txt") };
  const output = await team.run("settle", "", { user: "bob", variables }).output();
  assert.deepEqual(output, { paid: 0, reason: "It has been paid already." });
  assert.deepEqual(books.ledger(), ["book INV-1 17000", "pay INV-1/1 17000"]);
});

for (const [cleared, status, ledger] of [[true, "completed", PAID], [false, "failed", TAKEN_BACK]]) {
  Deno.test(`invoices: a run that has ${status} acted once, wherever in its journal it was killed`, async () => {
    await using books = office();
    await using copy = await example();
    await using whole = await copy.createTeam("memory");
    await settle(whole, "run", "large");
    await carryOn(whole, books.ledger, cleared);
    const { length } = await whole.store.entries("run");
    const doubts = new Set();
    for (let last = 1; last < length; last++) {
      for (const isAtOnce of [true, false]) {
        books.clear();
        const store = memoryStore();
        const doomed = await copy.createTeam(dyingAt(store, last, isAtOnce));
        await settle(doomed, "run", "large").then(() => carryOn(doomed, books.ledger, cleared)).catch(
          () => {},
        );
        await doomed.close().catch(() => {});
        assert.equal((await store.entries("run")).length, last);
        await expireLease(store);

        await using team = await copy.createTeam(store);
        const run = await carryOn(team, books.ledger, cleared, doubts);
        assert.deepEqual([last, isAtOnce, run.status, books.ledger()], [last, isAtOnce, status, ledger]);
      }
    }
    const acts = ledger.map((line) => line.split(" ")[0]);
    assert.deepEqual(doubts, new Set(acts.flatMap((act) => [`${act} true`, `${act} false`])));
  });
}

Deno.test("invoices: a process that is killed as it pays leaves a doubt, which a second copy shares", async () => {
  await using books = office();
  await using doomed = await example("books.ts", [
    "return transfer;",
    'Deno.kill(Deno.pid, "SIGKILL");',
  ]);
  const main = (dir, ...args) =>
    books.start(args, { command: [Deno.execPath(), "run", "-qA", ...IN_CHECKOUT, join(dir, "main.ts")] });
  const printed = async (...args) => (await main(join(CHECKOUT, "examples/invoices"), ...args).ended).stdout;
  const invoice = join(CHECKOUT, "examples/invoices/inbox/small.txt");
  const { child, ended } = main(doomed.dir, "settle", "run", invoice);
  const { stderr } = await ended;
  assert.equal(child.signalCode, "SIGKILL", stderr);
  await using observer = await createTroupe({ store: books.store, env: KEY_ENV });
  await expireLease(observer.store);

  assert.equal(await printed("resume", "run"), "run waiting in_doubt: pay\n");
  assert.equal(await printed("settle", "copy", invoice), "copy waiting in_doubt: pay\n");
  assert.equal(await printed("happened", "run", "INV-1/1"), "run waiting signal: transfer\n");
  assert.equal(
    await printed("bank", "INV-1/1", '{"cleared": true}').then((text) =>
      text.trim().split("\n").sort().join(", ")
    ),
    'copy completed {"paid":17000}, run completed {"paid":17000}',
  );
  assert.deepEqual(books.ledger(), ["book INV-1 17000", "pay INV-1/1 17000"]);
});

const CHECKS = "const checks =";
const SCREEN = 'await ctx.step("screen", () => appendFileSync(env.LEDGER, `screen ${invoice}\\n`));';
const IMPORT = ["import { env }", 'import { appendFileSync } from "node:fs";\nimport { env }'];

/** Leaves one run waiting for the manager, and one for the bank. */
async function leaveWaiting(store) {
  await using team = await createTeam(store);
  await settle(team, "run", "large");
  await settle(team, "small", "small");
}

Deno.test("invoices: waiting runs go on after a deploy with a new prompt and a patched function", async () => {
  await using books = office();
  await leaveWaiting(books.store);
  await using next = await example("team.ts", IMPORT, ["Copy the invoice's", "Transcribe the invoice's"], [
    CHECKS,
    `if (ctx.patched("screen")) ${SCREEN} ${CHECKS}`,
  ]);
  await using team = await next.createTeam(books.store);
  assert.deepEqual((await team.plan()).runs.map(({ fits }) => fits), [true, true]);
  await team.publish("transfer", "INV-1/1", { cleared: true });
  assert.equal((await team.runs.get("small")).status, "completed");
  assert.equal((await carryOn(team, books.ledger, true)).status, "completed");
  await settle(team, "new", "", "Invoice INV-4\n1 x paper 5.00");
  assert.deepEqual(books.ledger(), [
    ...["book INV-1 17000", "pay INV-1/1 17000", ...PAID],
    ...["screen INV-4", "book INV-4 500", "pay INV-4/1 500"],
  ]);
});

Deno.test("invoices: the same change without patched is refused loudly, and a rollback loses nothing", async () => {
  await using books = office();
  await leaveWaiting(books.store);
  await using next = await example("team.ts", IMPORT, [CHECKS, `${SCREEN} ${CHECKS}`]);
  await using team = await next.createTeam(books.store);
  assert.deepEqual((await team.plan()).runs.map(({ fits }) => fits), [false, false]);
  await assert.rejects(team.answer("run", { value: { ok: true } }).result, { code: "replay_divergence" });
  assert.deepEqual(books.ledger(), ["book INV-1 17000", "pay INV-1/1 17000"]);

  await using rolledBack = await createTeam(books.store);
  assert.equal((await carryOn(rolledBack, books.ledger, true)).status, "completed");
  assert.deepEqual(books.ledger().slice(2), PAID);
});
