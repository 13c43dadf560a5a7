import assert from "node:assert/strict";
import FakeTimers from "@sinonjs/fake-timers";
import { memoryStore } from "../../plugins/stores/memory.ts";
import { randomFrom } from "../simulation/random.ts";
import { limitersOn } from "./support.ts";

const forever = new AbortController().signal;
const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Processes that share a store, each behind a delay of its own, on a clock that the test moves. */
function fleet(limits, delayOf = () => 1) {
  const clock = FakeTimers.install({
    now: 1e12,
    toFake: ["setTimeout", "clearTimeout", "Date", "performance"],
  });
  const { cursors } = memoryStore();
  const starts = [];
  const seen = { inFlight: 0, most: 0, trips: 0, warnings: [] };

  function join(name = "") {
    const link = { isDown: false };
    const slow = (method) => async (...args) => {
      seen.trips++;
      await wait(delayOf());
      if (link.isDown) throw new Error("Away.");
      const answer = await cursors[method](...args);
      return await wait(delayOf()).then(() => answer);
    };
    const store = { cursors: { get: slow("get"), swap: slow("swap") } };
    const limiter = limitersOn(store, (message) => seen.warnings.push(message)).of("lab", limits);
    async function call(ms = 0, guess = 0, used = guess) {
      const release = await limiter.admit(() => guess, forever);
      starts.push({ name, at: Date.now() - 1e12, used });
      seen.most = Math.max(seen.most, ++seen.inFlight);
      await wait(ms);
      seen.inFlight--;
      release({ inputTokens: used, outputTokens: 0 });
    }
    const calls = (count, ...args) => Promise.all(Array.from({ length: count }, () => call(...args)));
    return Object.assign(link, { limiter, call, calls });
  }

  const names = () => starts.map(({ name }) => name).join("");
  return {
    join,
    starts,
    names,
    seen,
    pass: (ms) => clock.tickAsync(ms),
    [Symbol.dispose]: () => clock.uninstall(),
  };
}

Deno.test("however calls come, no minute and no moment passes a limit, and every call is made", async () => {
  for (let seed = 1; seed <= 6; seed++) {
    const random = randomFrom(seed);
    const limits = { maxConcurrency: random.int(1, 6), requestsPerMinute: 30, tokensPerMinute: 2000 * seed };
    using site = fleet(limits, () => random.int(0, 20));
    const processes = [site.join(), site.join(), site.join()];
    for (let count = 0; count < 40; count++) {
      const guess = random.int(1, 300);
      const call = () => random.pick(...processes).call(random.int(0, 1500), guess, random.int(0, guess));
      setTimeout(call, random.int(0, seed * 2000));
    }
    for (let seconds = 0; site.starts.length < 40 && seconds < 240; seconds++) await site.pass(1000);
    assert.equal(site.starts.length, 40, `seed ${seed}`);
    assert.ok(site.seen.most <= limits.maxConcurrency, `seed ${seed}`);
    for (const first of site.starts) {
      const minute = site.starts.filter(({ at }) => at >= first.at && at < first.at + 60_000);
      const tokens = minute.reduce((sum, { used }) => sum + used, 0);
      assert.ok(minute.length <= 30 && tokens <= limits.tokensPerMinute, `seed ${seed}`);
    }
  }
});

Deno.test("one process may use a whole minute's requests, and the next call waits for them to age", async () => {
  using site = fleet({ requestsPerMinute: 50 });
  const [a, b] = [site.join(), site.join()];
  for (const each of [a, b, a, b, b]) {
    each.calls(10);
    await site.pass(150);
  }
  await site.pass(1000);
  a.call();
  await site.pass(58_000);
  assert.equal(site.starts.length, 50);
  await site.pass(3000);
  assert.equal(site.starts.length, 51);
});

Deno.test("processes that wait take turns, however many calls each has", async () => {
  using site = fleet({ maxConcurrency: 1 });
  site.join("a").calls(100, 300);
  await site.pass(100);
  site.join("b").calls(3, 300);
  await site.pass(100);
  site.join("c").calls(2, 300);
  await site.pass(4000);
  assert.match(site.names(), /^aabcabcaba+$/);
});

Deno.test("a call over the limit goes alone, and small calls elsewhere do not starve it", async () => {
  using site = fleet({ tokensPerMinute: 1000 });
  const small = site.join("s");
  for (let second = 0; second < 90; second += 10) setTimeout(() => small.call(0, 10), second * 1000);
  await site.pass(100);
  site.join("L").call(0, 5000);
  await site.pass(90_000);
  assert.equal(site.names(), "sL");
});

Deno.test("a live process keeps its slot through a long call, and a dead one loses it", async () => {
  using site = fleet({ maxConcurrency: 1 });
  const holder = site.join("a");
  holder.call(1e6);
  await site.pass(100);
  site.join("b").call();
  await site.pass(15_000);
  assert.equal(site.names(), "a");
  holder.isDown = true;
  await site.pass(10_100);
  assert.equal(site.names(), "ab");
});

Deno.test("a process that has more than its share after a silence gives it up", async () => {
  using site = fleet({ maxConcurrency: 1 });
  const silent = site.join("a");
  silent.call(13_000), silent.calls(5, 10);
  await site.pass(100);
  silent.isDown = true;
  site.join("b").call(30_000);
  await site.pass(12_000);
  silent.isDown = false;
  await site.pass(5000);
  assert.equal(site.names(), "ab");
});

Deno.test("a pause holds every process back, for no more than half a minute", async () => {
  using site = fleet({ maxConcurrency: 5 });
  const [a, b] = [site.join(), site.join()];
  b.calls(5, 400), b.call();
  await site.pass(100);
  a.limiter.pause({ retryAfterMs: 3_600_000 });
  a.call();
  await site.pass(29_000);
  assert.equal(site.starts.length, 5);
  await site.pass(2000);
  assert.equal(site.starts.length, 7);
});

Deno.test("calls wait for a store that is away, until their process closes", async () => {
  using site = fleet({ maxConcurrency: 1 });
  const own = Object.assign(site.join(), { isDown: true });
  own.call();
  await site.pass(2000);
  assert.deepEqual([site.starts, site.seen.warnings[0]], [
    [],
    "Calls to lab wait for the store that keeps its rate limits. Away.",
  ]);
  own.isDown = false;
  await site.pass(1000);
  assert.equal(site.starts.length, 1);
  own.isDown = true;
  const ends = Promise.all([assert.rejects(own.call(), /Away/), own.limiter.close()]);
  await site.pass(100);
  await ends;
});

Deno.test("a busy process asks the store a few times a second, and an idle one never", async () => {
  using site = fleet({ maxConcurrency: 100, requestsPerMinute: 1e6, tokensPerMinute: 1e9 });
  const { call } = site.join();
  for (let lane = 0; lane < 10; lane++) {
    (async () => {
      for (let count = 0; count < 100; count++) await call(5 + lane, 5000, 100);
    })();
  }
  await site.pass(2000);
  const { trips } = site.seen;
  await site.pass(100_000);
  assert.deepEqual([site.starts.length, trips < 30, site.seen.trips], [1000, true, trips]);
});
