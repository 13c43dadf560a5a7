import assert from "node:assert/strict";
import {
  assign,
  createActor,
  createMachine,
  forwardTo,
  fromPromise,
  setup,
  toPromise,
  waitFor,
} from "xstate";
import { effect, State } from "../../mod.ts";
import {
  afterTool,
  callsThenDone,
  lastText,
  probe,
  says,
  teamWith,
  tempFolder,
  until,
  untilAborted,
  who,
} from "../support/team.ts";

/** A user's statechart, which invokes one runnable. */
function chartAround(work, input = { message: "go" }) {
  return setup({ actors: { work } }).createMachine({
    initial: "working",
    states: {
      working: {
        invoke: {
          id: "work",
          src: "work",
          input,
          onDone: { target: "done", actions: assign({ end: ({ event }) => event.output.content }) },
          onError: { target: "done", actions: assign({ end: ({ event }) => event.error.code }) },
        },
        on: {
          "troupe.waiting": { actions: assign({ waiting: ({ event }) => event.waiting }) },
          "troupe.answer": { actions: forwardTo("work") },
        },
      },
      done: { type: "final" },
    },
    output: ({ context }) => context.end,
  });
}

const finish = (logic, options = {}) => toPromise(createActor(logic, options).start());
const save = (actor) => JSON.parse(JSON.stringify(actor.getPersistedSnapshot()));
const waits = (actor) => waitFor(actor, ({ context }) => context.waiting);

async function clerkIn(store, { pay = probe("pay"), refund = probe("refund", { approval: true }) } = {}) {
  const team = await teamWith(callsThenDone(["pay"], ["refund"]), { store });
  return Object.assign(team, {
    pay,
    refund,
    chart: chartAround(team.member("clerk", { tools: [pay, refund] })),
  });
}

Deno.test("an agent is an actor: it shows its states, emits the run's events, and gives a State", async () => {
  await using team = await teamWith(callsThenDone(["echo", { text: "x" }]));
  const [states, events] = [new Set(), new Set()];
  const actor = createActor(team.member("a", { tools: ["echo"] }), {
    input: { message: "go", variables: { n: 1 } },
  });
  actor.subscribe(({ value }) => states.add(value));
  actor.on("*", ({ type }) => events.add(type));
  const state = await toPromise(actor.start());
  assert.ok(state instanceof State);
  assert.deepEqual([state.status, state.content, state.variables], ["completed", "done", { n: 1 }]);
  assert.deepEqual([...states], ["starting", "preparing", "thinking", "acting", "done"]);
  assert.ok(
    ["run.started", "text.delta", "tool.completed", "run.completed"].every((type) => events.has(type)),
  );
  assert.equal(
    (await finish(team.get("a"), { input: state.addMessage({ role: "user", content: "more" }) })).messages
      .length,
    8,
  );
});

Deno.test("inspect shows the machines inside", async () => {
  await using team = await teamWith(callsThenDone(["echo", { text: "x" }]));
  const seen = new Set();
  const inspect = ({ snapshot }) => snapshot?.machine && seen.add(`${snapshot.machine.id}.${snapshot.value}`);
  await finish(chartAround(team.sequential("line", [team.member("a", { tools: ["echo"] })])), { inspect });
  assert.ok(["line.a", "a.thinking", "a.acting"].every((state) => seen.has(state)), [...seen].join());
});

Deno.test("a failure, and a team that is wrong, go to onError", async () => {
  await using team = await teamWith(says, { limits: { maxSteps: 1 } });
  assert.equal(await finish(chartAround(team.sequential("twice", [team.member("a"), "a"]))), "max_steps");
  assert.equal(await finish(chartAround(team.sequential("typo", ["b"]))), "config_invalid");
});

Deno.test("a snapshot carries a waiting run to another process, with no store between them", async () => {
  await using first = await clerkIn("memory");
  const actor = createActor(first.chart).start();
  const { context: { waiting } } = await waits(actor);
  const snapshot = save(actor);
  actor.stop();

  await using second = await clerkIn("memory");
  const restored = createActor(second.chart, { snapshot }).start();
  restored.send({ type: "troupe.answer", id: "no such wait", approved: true });
  restored.send({ type: "troupe.answer", id: waiting[0].id, approved: true });
  assert.equal(await toPromise(restored), "done");
  assert.deepEqual([second.requests.length, second.pay.calls.length, second.refund.calls.length], [1, 0, 1]);
  assert.match(second.warnings[0], /answer was ignored/);
});

Deno.test("the store outranks an older snapshot", async () => {
  await using folder = await tempFolder();
  await using first = await clerkIn(folder.file("runs.db"));
  const actor = createActor(first.chart).start();
  const snapshot = save(actor);
  await waits(actor);
  assert.ok(JSON.stringify(save(actor)).length < 600);
  actor.send({ type: "troupe.answer", approved: true });
  await toPromise(actor);

  await using second = await clerkIn(folder.file("runs.db"));
  assert.equal(await finish(second.chart, { snapshot }), "done");
  assert.deepEqual([second.requests, second.pay.calls, second.refund.calls], [[], [], []]);
});

Deno.test("stopping aborts the work, and a restore repeats none that had finished", async () => {
  let signal;
  const pay = probe("pay");
  await using team = await teamWith((request, given) =>
    afterTool(request) && !signal ? untilAborted(signal = given) : callsThenDone(["pay"])(request)
  );
  const chart = chartAround(team.member("a", { tools: [pay] }));
  const actor = createActor(chart).start();
  await until(() => signal);
  const snapshot = save(actor);
  actor.stop();
  assert.equal(await finish(chart, { snapshot }), "done");
  assert.deepEqual([signal.aborted, team.requests.length, pay.calls.length], [true, 3, 1]);
});

Deno.test("a snapshot whose run the store has lost fails, and does not start again", async () => {
  await using folder = await tempFolder();
  await using first = await clerkIn(folder.file("one.db"));
  const actor = createActor(first.chart).start();
  await waits(actor);
  await using second = await clerkIn(folder.file("other.db"));
  assert.equal(await finish(second.chart, { snapshot: save(actor) }), "not_found");
  assert.deepEqual(second.requests, []);
});

Deno.test("a snapshot of an ended actor keeps its end, and a newer one is refused", async () => {
  await using team = await teamWith(says);
  const actor = createActor(team.member("a"), { input: { message: "go" } }).start();
  await toPromise(actor);
  const restore = (snapshot) => createActor(team.get("a"), { snapshot }).getSnapshot();
  assert.equal(restore(save(actor)).output.content, "a spoke");
  assert.match(restore({ ...save(actor), version: 4 }).error.message, /format 4/);
});

Deno.test("provide replaces a step, which is recorded like any other", async () => {
  await using team = await teamWith(says);
  const line = team.sequential("line", [team.member("a"), team.member("b")]);
  const provided = line.provide({
    actors: { a: fromPromise(() => Promise.resolve({ faked: true })), b: team.member("c") },
  });
  const result = await team.run(provided, "go").result;
  assert.deepEqual([result.variables, team.requests.map(who)], [{ faked: true }, ["c"]]);
  await assert.rejects(team.run(line.provide({ actors: { z: line } }), "go").text(), /Cannot provide "z"/);
});

Deno.test("a user's machine is a step, whose effects and agents are part of the run", async () => {
  const [pay, looked] = [probe("pay", { approval: true }), []];
  await using team = await teamWith((request) =>
    afterTool(request) ? "paid" : { calls: [["pay", { heard: lastText(request) }]] }
  );
  const lookUp = effect("look up", (input, { runId }) => (looked.push(runId), `${input} found`));
  const keep = assign({ last: ({ event }) => event.output });
  const own = team.machine(
    "own",
    createMachine({
      context: ({ input }) => ({ last: input.input }),
      initial: "looking",
      states: {
        looking: {
          invoke: {
            src: lookUp,
            input: ({ context }) => context.last,
            onDone: { target: "asking", actions: keep },
          },
        },
        asking: {
          invoke: {
            src: team.member("a", { tools: [pay] }),
            input: ({ context }) => ({ message: context.last }),
            onDone: { target: "done", actions: keep },
          },
        },
        done: { type: "final" },
      },
      output: ({ context }) => context.last,
    }),
  );
  const { runId, waiting } = await team.run(own, "order").result;
  assert.deepEqual([waiting[0].path, waiting[0].arguments], [["own", "a"], { heard: "order found" }]);
  assert.deepEqual([
    await team.answer(runId, { approved: true }).text(),
    looked,
    (await team.runs.list()).length,
  ], ["paid", [runId], 1]);
});

Deno.test("a user's machine may handle an effect's failure, or race two, and a replay takes the same way", async () => {
  await using team = await teamWith(says);
  let aborted;
  const own = team.machine(
    "own",
    createMachine({
      initial: "trying",
      states: {
        trying: { invoke: { src: effect("fail", () => Promise.reject(new Error("no"))), onError: "racing" } },
        racing: {
          invoke: [{ src: effect("slow", (_input, { signal }) => untilAborted(aborted = signal)) }, {
            src: effect("fast", () => 1),
            onDone: "done",
          }],
        },
        done: { type: "final" },
      },
      output: { raced: true },
    }),
  );
  const result = await team.run(team.sequential("line", [own, team.member("a")]), "go").result;
  assert.deepEqual([result.content, result.variables, aborted.aborted], ["a spoke", { raced: true }, true]);
  assert.deepEqual(await team.replay(await team.runs.export(result.runId)).result, result);
});

Deno.test("a guard that throws fails the run, and leaves none of the machine's work running", async () => {
  await using team = await teamWith((_request, signal) => untilAborted(seen = signal));
  let seen;
  const own = team.machine(
    "own",
    createMachine({
      invoke: [{ src: team.member("a"), input: { message: "go" } }, {
        src: effect("wait", () => until(() => seen)),
        onDone: { guard: () => null.x },
      }],
    }),
  );
  const { status, error } = await team.run(own, "go").result;
  assert.deepEqual([status, error.code, seen.aborted], ["failed", "step_failed", true]);
});

Deno.test("an effect outside any run says what to do", () => {
  const actor = createActor(effect("lost", () => 1));
  assert.match(actor.getSnapshot().error.message, /outside any run.*troupe\.machine/);
});
