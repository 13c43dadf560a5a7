import assert from "node:assert/strict";
import { Timeout } from "../../core/util/timeout.ts";
import { now } from "../../core/util/time.ts";
import { pause, until } from "../support/team.ts";

Deno.test("a time stamp is the time in ISO 8601, also across a second's end", async () => {
  for (const end = Date.now() + 1100; Date.now() < end; await pause(7)) {
    const [before, stamp, after] = [new Date().toISOString(), now(), new Date().toISOString()];
    assert.ok(before <= stamp && stamp <= after && stamp.length === after.length, stamp);
  }
});

Deno.test("alarms ring once, never early and never after a cancel", async () => {
  const rung = [];
  const distant = new Timeout(2 ** 40, () => rung.push("distant"));
  new Timeout(1, () => rung.push("cancelled")).cancel();
  const alarms = [30, 5].map((ms, index) =>
    new Timeout(ms, () => rung.push(performance.now() >= alarms[index].at ? ms : "early"))
  );
  await until(() => rung.length === 2);
  distant.cancel();
  assert.deepEqual(rung.sort(), [30, 5]);
});
