// What actors/xstate/internals.ts assumes. After an upgrade of XState, a failure here names what moved.
import assert from "node:assert/strict";
import {
  createActor,
  createMachine,
  fromCallback,
  fromObservable,
  fromPromise,
  fromTransition,
} from "xstate";
import {
  createChild,
  extendLogic,
  isMachine,
  isUnrecorded,
  parentOf,
  stopActor,
  withTimers,
} from "../../actors/xstate/internals.ts";

const idle = createMachine({});
const timed = createMachine({ initial: "a", states: { a: { after: { 60000: "b" } }, b: {} } });

Deno.test("XState keeps an invoked actor's parent in _parent", () => {
  const parent = createActor(createMachine({ invoke: { id: "child", src: idle } })).start();
  assert.equal(parentOf(parent.getSnapshot().children.child!), parent);
  assert.equal(parentOf(parent), undefined);
});

Deno.test("an actor made with a parent stays out of its snapshot, and tells it when it ends", () => {
  const parent = createActor(createMachine({
    initial: "a",
    states: { a: { on: { "xstate.done.actor.child": "b" } }, b: {} },
  })).start();
  const logic = createMachine({ initial: "end", states: { end: { type: "final" } } });
  const child = createChild(parent, logic, { id: "child", input: undefined });
  assert.deepEqual([parent.getSnapshot().value, parent.getSnapshot().children], ["a", {}]);
  child.start();
  assert.equal(parent.getSnapshot().value, "b");
});

Deno.test("_stop stops a child, which the public stop refuses to do", () => {
  let cleanups = 0;
  const logic = fromCallback(() => () => void cleanups++);
  const child = createChild(createActor(idle).start(), logic, { input: undefined }).start();
  assert.throws(() => child.stop());
  stopActor(child);
  assert.deepEqual([child.getSnapshot().status, cleanups], ["stopped", 1]);
});

Deno.test("actors at every depth take their timers from their parent's system.scheduler", () => {
  const delays: number[] = [];
  const parent = withTimers(createActor(idle).start(), {
    schedule: (_source, _target, _event, delay) => void delays.push(delay),
    cancel() {},
    cancelAll() {},
  });
  stopActor(createChild(parent, createMachine({ invoke: { src: timed } }), { input: undefined }).start());
  assert.deepEqual(delays, [60000]);
});

Deno.test("an object that inherits from a machine runs as one, with its own methods", () => {
  let starts = 0;
  const logic = extendLogic<typeof timed>(timed, { start: () => void starts++ });
  const actor = createActor(logic).start();
  assert.deepEqual([actor.getSnapshot().value, starts, isMachine(logic)], ["a", 1, true]);
  actor.stop();
});

Deno.test("only a machine has a root, and the logic of a promise, callback or observable has a function as config", () => {
  const working = [
    fromPromise(() => Promise.resolve()),
    fromCallback(() => {}),
    fromObservable(() => ({ subscribe: () => ({ unsubscribe() {} }) })),
  ];
  for (const logic of working) assert.deepEqual([isMachine(logic), isUnrecorded(logic)], [false, true]);
  assert.deepEqual([isMachine(idle), isUnrecorded(idle)], [true, false]);
  assert.equal(isMachine(fromTransition((state) => state, 0)), false);
});
