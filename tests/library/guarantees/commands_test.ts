import assert from "node:assert/strict";
import { InputRequired, step } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { storeTest } from "../../support/stores.ts";
import {
  approveAll,
  callsThenDone,
  lastText,
  pause,
  probe,
  resultsIn,
  teamWith,
  textsOf,
  until,
  who,
} from "../../support/team.ts";
import { waitsOf } from "./support.ts";

const asks = (count) => (request) =>
  resultsIn(request).length < count
    ? { calls: [["ask_user", { question: `Question ${resultsIn(request).length + 1}` }]] }
    : "done";
const questionsOf = async (team, runId) =>
  (await team.runs.get(runId)).waiting.map(({ question }) => question);
const image = { type: "image", mediaType: "image/png", data: "AAAA" };

storeTest("a message that answers a question counts once, and an opening one is no answer", async (store) => {
  await using team = await teamWith(asks(2), { store });
  team.member("a", { tools: ["ask_user"] });
  const say = (runId) => team.run("a", "Yes.", { session: "s", runId }).result;
  await say("first");
  await assert.rejects(say("first"), { code: "conflict" });
  assert.deepEqual(await questionsOf(team, "first"), ["Question 1"]);
  const twice = await Promise.all([say("second"), say("second")]);
  assert.deepEqual(twice.map(({ runId }) => runId), ["first", "first"]);
  assert.equal(await team.queue.submit("a", "Yes.", { session: "s", runId: "second" }), "first");
  assert.deepEqual(await questionsOf(team, "first"), ["Question 2"]);
  await say("third");
  assert.deepEqual([(await say("third")).content, team.requests.length], ["done", 3]);
});

Deno.test("an answering message brings its attachments and variables, also once the question has expired", async () => {
  for (const approvalTimeout of ["1h", "300ms"]) {
    await using team = await teamWith(asks(1));
    team.member("a", { tools: ["ask_user"], approvalTimeout });
    const { runId } = await team.run("a", "Refund.", { session: "s", variables: { shop: "Lund" } }).result;
    if (approvalTimeout !== "1h") await pause(320);
    await team.queue.submit("a", "This one.", {
      session: "s",
      attachments: [image],
      variables: { order: 7 },
    });
    const { variables } = await team.resume(runId).result;
    assert.deepEqual([variables, team.requests.at(-1).messages.at(-1).content.at(-1)], [{
      shop: "Lund",
      order: 7,
    }, image]);
  }
});

Deno.test("a step asks a question, and runs again with the answer", async () => {
  await using team = await teamWith([]);
  const run = (_state, { answer }) =>
    answer ? { seat: answer.value } : Promise.reject(new InputRequired({ question: "Seat?" }));
  const flow = team.sequential("flow", [step({ name: "pick", run })]);
  const { mayHaveActed } = await team.run(flow, "go", { session: "s" }).result;
  const { variables } = await team.run(flow, "4A", { session: "s", variables: { row: 4 } }).result;
  assert.deepEqual([mayHaveActed, variables], [undefined, { row: 4, seat: "4A" }]);
});

storeTest("an undo that is refused leaves nothing for a resume to find", async (store) => {
  const log = [];
  await using team = await teamWith(asks(1), { store });
  const ship = step({ name: "ship", run: () => void log.push("ship") });
  const charge = step({ name: "charge", run() {}, undo: () => log.push("refund") });
  const down = step({
    name: "book",
    idempotent: true,
    run: () => log.length ? undefined : Promise.reject(new Error("Down.")),
  });
  const { runId } = await team.run(team.sequential("flow", [charge, down, ship]), "go", { session: "s" })
    .result;
  const busy = await team.run(team.member("a", { tools: ["ask_user"] }), "go", { session: "s" }).result;
  await assert.rejects(team.undo(runId).result, { code: "conflict" });
  await assert.rejects(team.queue.undo(runId), { code: "conflict" });
  await team.cancel(busy.runId);
  log.push("mended");
  await team.resume(runId).result;
  assert.deepEqual(log, ["mended", "ship"]);
});

Deno.test("a slow resume does not take back a cancel, and one names the status that it is allowed in", async () => {
  const [vault, asked] = [Promise.withResolvers(), Promise.withResolvers()];
  let calls = 0;
  const deps = () => ++calls === 2 && (asked.resolve(), vault.promise);
  await using team = await teamWith([], { deps });
  const flaky = step({
    name: "flaky",
    readOnly: true,
    run: () => calls > 1 ? undefined : Promise.reject(new Error("Down.")),
  });
  const { runId } = await team.run(team.sequential("flow", [flaky, team.wait("pause", { for: "1h" })]))
    .result;
  const slow = team.queue.resume(runId, { status: "failed" });
  await asked.promise;
  await team.resume(runId).result;
  await team.cancel(runId);
  vault.resolve();
  await slow;
  await assert.rejects(team.resume(runId, { status: "failed" }).result, { code: "conflict" });
  assert.equal((await team.runs.get(runId)).status, "cancelled");
});

storeTest("a signal that comes while its run is pausing is acted on", async (location) => {
  await using sender = await teamWith([], { store: location });
  let sent;
  const slow = new Proxy(sender.store, {
    get: (store, name) =>
      name !== "append" ? store[name]?.bind?.(store) ?? store[name] : async (lease, entries, options) => {
        if (options?.release) await (sent ??= sender.queue.signal("r", "go", 7));
        return await store.append(lease, entries, options);
      },
  });
  await using owner = await teamWith([], { store: slow });
  for (const team of [sender, owner]) team.wait("flow", { signal: "go", outputKey: "n" });
  assert.deepEqual((await owner.run("flow", "", { runId: "r" }).result).variables, { n: 7 });
});

Deno.test("a signal can name its wait, and is refused once that has ended", async () => {
  await using team = await teamWith([]);
  const waits = ["left", "right"].map((name) => team.wait(name, { signal: "signed", outputKey: name }));
  const { runId, waiting: [, { id }] } = await team.run(team.parallel("both", waits)).result;
  assert.deepEqual(waitsOf(await team.signal(runId, "signed", "B", { id }).result), ["signal left"]);
  await assert.rejects(team.signal(runId, "signed", "C", { id }).result, { code: "conflict" });
  assert.deepEqual((await team.signal(runId, "signed", "A").result).variables, { left: "A", right: "B" });
});

Deno.test("a message to branches whose replies end together is read by one, and costs none its answer", async () => {
  const gate = Promise.withResolvers();
  const middleware = { model: async (call, next) => (await gate.promise, next(call)) };
  await using team = await teamWith((request) => `${who(request)} read ${lastText(request)}`, {
    plugins: [{ name: "gate", middleware }],
  });
  const branches = ["a", "b", "c"].map((name) => team.member(name, { outputKey: name }));
  const run = team.run(team.parallel("all", branches), "go");
  await until(async () =>
    (await team.store.entries(run.id)).filter(({ key }) => key.includes(":prepare")).length === 3
  );
  const [first, again] = [
    await team.send(run.id, "more", { idempotencyKey: "k" }),
    await team.send(run.id, "more", { idempotencyKey: "k" }),
  ];
  gate.resolve();
  assert.deepEqual([first.readBy, again.readBy], [["all", "a"], ["all", "a"]]);
  assert.deepEqual((await run.result).variables, { a: "a read more", b: "b read go", c: "c read go" });
  assert.equal(team.requests.length, 4);
});

Deno.test("a message that is unread at a cancel stays in the session", async () => {
  await using team = await teamWith([{ calls: [["pay"]] }, "ok"]);
  team.member("a", { tools: [probe("pay", { approval: true })] });
  const { runId } = await team.run("a", "go", { session: "s" }).result;
  assert.deepEqual(await team.send(runId, "I live in Uppsala."), { readBy: null });
  await team.cancel(runId);
  await team.run("a", "Where?", { session: "s" }).text();
  assert.deepEqual(textsOf(team.requests[1]).slice(-2), ["I live in Uppsala.", "Where?"]);
});

Deno.test("onWaiting hears of a wait while another branch is at work", async () => {
  const told = Promise.withResolvers();
  await using team = await teamWith(callsThenDone(["pay"]), {
    plugins: [{ name: "pager", onWaiting: told.resolve }],
  });
  const slow = step({ name: "slow", readOnly: true, run: async () => void await told.promise });
  const run = team.run(
    team.parallel("both", [team.member("a", { tools: [probe("pay", { approval: true })] }), slow]),
    "go",
  );
  const notice = await told.promise;
  assert.deepEqual([notice.status, waitsOf(notice), waitsOf(await run.result)], [
    "running",
    ["approval pay"],
    ["approval pay"],
  ]);
});

Deno.test("a run with its own key waits on through its timer, for a process that has the key", async () => {
  await using team = await teamWith(callsThenDone(["pay"]));
  team.member("a", { tools: [probe("pay", { approval: true })], approvalTimeout: "200ms" });
  const model = { id: "scripted/model", apiKey: "sk-the-tenants-own" };
  const { runId } = await team.run("a", "go", { model }).result;
  team.queue.work();
  await until(async () => (await team.store.get(runId)).commands);
  await assert.rejects(team.resume(runId).result, /its own apiKey/);
  assert.deepEqual([(await team.runs.get(runId)).status, await team.resume(runId, { model }).text()], [
    "waiting",
    "done",
  ]);
});

Deno.test("a worker that is stopping starts no further attempt of a step", async () => {
  const stop = new AbortController();
  let attempts = 0;
  await using team = await teamWith([]);
  const run = () => attempts++ ? undefined : (stop.abort(), Promise.reject(new Error("Busy.")));
  const runId = await team.queue.submit(team.sequential("flow", [step({ name: "charge", retries: 2, run })]));
  await team.queue.work({ signal: stop.signal });
  assert.equal(attempts, 1);
  await until(async () => (await team.resume(runId).result).status === "completed");
  assert.equal(attempts, 2);
});

Deno.test("two processes that signal one run in turn read only what is new to them", async () => {
  const store = memoryStore();
  let read = 0;
  const entries = store.entries.bind(store);
  store.entries = (...args) => entries(...args).then((found) => (read += found.length, found));
  await using one = await teamWith([], { store, limits: { maxSteps: 1000 } });
  await using other = await teamWith([], { store, limits: { maxSteps: 1000 } });
  for (const team of [one, other]) {
    team.loop("flow", [team.wait("next", { signal: "n", outputKey: "n" })], { maxIterations: 100 });
  }
  let result = await one.run("flow").result;
  for (let n = 0; n < 100; n++) result = await [one, other][n % 2].signal(result.runId, "n", n).result;
  assert.deepEqual([result.status, result.variables], ["completed", { n: 99 }]);
  assert.ok(read < 2 * (await entries(result.runId)).length, `${read} entries were read`);
});

Deno.test("a second signal for one wait, and other text under a message's key, are refused", async () => {
  await using team = await teamWith(() => "ok");
  const flow = team.sequential("flow", [team.wait("w", { signal: "s", outputKey: "got" }), team.member("a")]);
  const { runId, waiting: [{ id }] } = await team.run(flow, "go").result;
  await team.send(runId, "one", { idempotencyKey: "k" });
  await assert.rejects(team.send(runId, "two", { idempotencyKey: "k" }), { code: "conflict" });
  await team.queue.signal(runId, "s", "A", { id });
  await assert.rejects(team.queue.signal(runId, "s", "B", { id }), { code: "conflict" });
  assert.equal((await team.resume(runId).result).variables.got, "A");
});

Deno.test("a queued resume keeps the limits of the one before it", async () => {
  await using team = await teamWith([]);
  const steps = ["a", "b", "c"].map((name) => step({ name, readOnly: true, run() {} }));
  const { runId } = await team.run(team.sequential("flow", steps), "go", { limits: { maxSteps: 1 } }).result;
  await team.queue.resume(runId, { limits: { maxSteps: 10 } });
  await team.queue.resume(runId);
  assert.equal((await team.resume(runId).result).status, "completed");
});

Deno.test("an undo that the store cut short goes on when it is asked for again", async () => {
  const [store, undone] = [memoryStore(), []];
  const append = store.append.bind(store);
  await using team = await teamWith([], { store });
  const steps = ["a", "b"].map((name) => step({ name, run() {}, undo: () => undone.push(name) }));
  const { runId } = await team.run(team.sequential("flow", steps)).result;
  store.append = (lease, entries, options) => {
    if (!entries.some(({ type, data }) => type === "action.started" && data.name === "a")) {
      return append(lease, entries, options);
    }
    store.append = append;
    return Promise.reject(new Error("Away."));
  };
  await team.undo(runId).result.catch(() => {});
  assert.deepEqual(undone, ["b"]);
  await approveAll(team, await team.undo(runId).result);
  assert.deepEqual(undone, ["b", "a"]);
});

Deno.test("an approval that has expired does not lock its chat, with no worker to end it", async () => {
  const pay = probe("pay", { approval: true });
  await using team = await teamWith((request) =>
    resultsIn(request).length ? `Read: ${lastText(request)}` : { calls: [["pay"]] }
  );
  await team.run(team.member("a", { tools: [pay], approvalTimeout: 20 }), "Pay", { session: "s" }).result;
  await pause(40);
  assert.deepEqual([await team.run("a", "Hi", { session: "s" }).text(), pay.calls], ["Read: Hi", []]);
});

Deno.test("an answer that comes while its own process is pausing the run is acted on", async () => {
  const [store, slow] = [memoryStore(), Promise.withResolvers<void>()];
  const append = store.append.bind(store);
  await using team = await teamWith(callsThenDone(["pay"]), { store });
  const { runId } = await team.run(team.member("a", { tools: [probe("pay", { approval: true })] }), "go")
    .result;
  store.append = (...args) => slow.promise.then(() => append(...args));
  const woken = team.signal(runId, "unrelated", null);
  await woken.accepted;
  await pause(20);
  await team.queue.answer(runId, { approved: true });
  slow.resolve();
  assert.equal((await woken.result).status, "completed");
});
