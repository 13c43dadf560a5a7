import assert from "node:assert/strict";
import { fireIfDue } from "../../../library/queue/schedules.ts";
import { ago, DAY, fakeClock, MINUTE } from "../../support/clock.ts";
import { storeTest } from "../../support/stores.ts";
import { lastText, teamWith, until } from "../../support/team.ts";
import { reaches } from "./support.ts";

/** The runs that two workers start, where both look at each of the times. */
async function fired(cron, times, { timezone = "Europe/Berlin", finishes = true, store = "memory" } = {}) {
  await using troupe = await teamWith(() => "done", { store });
  troupe.member("clerk");
  const schedule = { name: "s", cron, timezone, run: "clerk" };
  const ids = [];
  const submit = async (_schedule, runId) => ids.push(await troupe.queue.submit("clerk", "Go", { runId }));
  for (const now of times) {
    const before = ids.length;
    await Promise.all([1, 2].map(() => fireIfDue(troupe, schedule, submit, now)));
    if (finishes && ids.length > before) await troupe.resume(ids.at(-1)).result;
  }
  return ids.map((id) => id.slice("s-".length));
}

/** Each half hour. */
const looksFrom = (time, hours) =>
  Array.from({ length: 2 * hours + 1 }, (_, index) => Date.parse(time) + index * 30 * MINUTE);

Deno.test("a time that the spring change skips fires once that day", async () => {
  assert.deepEqual(await fired("30 2 * * *", looksFrom("2027-03-27", 72)), [
    "20270327T013000Z",
    "20270328T010000Z",
    "20270329T003000Z",
  ]);
});

Deno.test("a time that the autumn change repeats fires once that day", async () => {
  assert.deepEqual(await fired("30 2 * * *", looksFrom("2027-10-30", 72)), [
    "20271030T003000Z",
    "20271031T003000Z",
    "20271101T013000Z",
  ]);
});

Deno.test("a morning's schedule keeps its local time through both changes", async () => {
  const around = (day) => fired("0 9 * * *", looksFrom(day, 48), { timezone: "America/New_York" });
  assert.deepEqual(await around("2027-03-13"), ["20270313T140000Z", "20270314T130000Z"]);
  assert.deepEqual(await around("2027-11-06"), ["20271106T130000Z", "20271107T140000Z"]);
});

for (const [season, day] of [["spring", "2027-03-27"], ["autumn", "2027-10-30"]]) {
  Deno.test(`an hourly schedule fires in every hour of the ${season} change`, async () => {
    const hours = (await fired("0 * * * *", looksFrom(`${day}T22:00Z`, 5))).map((id) => id.slice(9, 13));
    assert.deepEqual(hours, ["2300", "0000", "0100", "0200", "0300"]);
  });
}

/** The runs that start, where a worker that began at `since` looks at a schedule at each time of one day. */
async function firedOver(looks, cursor?) {
  await using troupe = await teamWith([]);
  const time = (clock) => Date.parse(`2027-01-01T${clock}Z`);
  if (cursor) await troupe.store.cursors.swap("schedule:s", undefined, JSON.stringify({ at: time(cursor) }));
  const ids = [];
  const submit = (_schedule, runId) => Promise.resolve(ids.push(runId.slice(11, 15)));
  for (const [now, when, since = now] of looks) {
    await fireIfDue(troupe, { name: "s", run: "clerk", ...when }, submit, time(now), time(since));
  }
  return ids;
}

const [AT_NINE, AT_NOON] = [{ cron: "0 9 * * *" }, { cron: "0 12 * * *" }];

Deno.test("an edited cron line or time zone starts with its next time", async () => {
  assert.deepEqual(await firedOver([["08:00", AT_NOON], ["10:00", AT_NINE]]), []);
  assert.deepEqual(
    await firedOver([["07:00", AT_NOON], ["10:00", { ...AT_NOON, timezone: "Asia/Dubai" }]]),
    [],
  );
  assert.deepEqual(await firedOver([["08:00", AT_NINE], ["10:00", AT_NOON], ["13:00", AT_NOON]]), ["1200"]);
  assert.deepEqual(
    await firedOver([["08:00", AT_NINE], ["10:00", { cron: " 0  9 * * *", timezone: "UTC" }]]),
    ["0900"],
  );
});

Deno.test("a worker that still has the old cron line does not make the new one miss its time", async () => {
  const looks = [["07:00", AT_NOON], ["08:00", AT_NINE], ["08:59", AT_NOON, "07:00"], [
    "09:01",
    AT_NINE,
    "08:00",
  ]];
  assert.deepEqual(await firedOver(looks), ["0900"]);
});

Deno.test("a cursor that version 0.2 stored goes on, and then notices an edit", async () => {
  assert.deepEqual(await firedOver([["10:00", AT_NINE]], "08:00"), ["0900"]);
  assert.deepEqual(await firedOver([["08:30", AT_NOON], ["10:00", AT_NINE]], "08:00"), []);
});

Deno.test("six fields mean seconds", async () => {
  const times = [0, 10, 20, 30].map((seconds) => Date.parse("2027-01-01") + seconds * 1000);
  assert.deepEqual(await fired("*/15 * * * * *", times), ["20270101T000015Z", "20270101T000030Z"]);
});

storeTest("a schedule fires once after downtime, and then keeps its times", async (store) => {
  const times = ["2027-01-01", "2027-01-09", "2027-01-09T00:01Z", "2027-01-09T01:00Z"].map(Date.parse);
  assert.deepEqual(await fired("0 2 * * *", times, { store }), ["20270101T010000Z", "20270109T010000Z"]);
});

storeTest("a schedule skips its instants while its last run is unfinished", async (store) => {
  const times = ["2027-01-01", "2027-01-02", "2027-01-03", "2027-01-04"].map(Date.parse);
  assert.deepEqual(await fired("0 2 * * *", times, { store, finishes: false }), ["20270101T010000Z"]);
});

storeTest(
  "three workers start one run, with its message and variables, for the years that they were down",
  async (store) => {
    const schedules = [{ name: "s", cron: "0 0 1 1 *", run: "clerk", message: "Go", variables: { n: 1 } }];
    async function worker() {
      const troupe = await teamWith(lastText, { store, config: { agents: [{ name: "clerk" }], schedules } });
      troupe.queue.work();
      return troupe;
    }
    await ago(1000 * DAY, async () => {
      await using first = await worker();
      await until(() => first.store.cursors.get("schedule:s"));
    });
    const workers = await Promise.all([worker(), worker(), worker()]);
    await until(async () => (await workers[0].runs.list()).length);
    const [{ runId }] = await workers[0].runs.list();
    const { content, variables } = await reaches(workers[0], runId, "completed");
    assert.equal((await workers[0].runs.list()).length, 1);
    await Promise.all(workers.map((each) => each.close()));
    assert.deepEqual([content, variables, workers.flatMap(({ requests }) => requests).length], ["Go", {
      n: 1,
    }, 1]);
  },
);

Deno.test("each schedule says when it fires next, in UTC unless it has a zone", async () => {
  using _clock = fakeClock("2027-07-01T12:00Z");
  const schedules = [
    { name: "utc", cron: "0 2 * * *", run: "clerk" },
    { name: "berlin", cron: "0 2 * * *", run: "clerk", timezone: "Europe/Berlin" },
  ];
  await using troupe = await teamWith([], { config: { agents: [{ name: "clerk" }], schedules } });
  assert.deepEqual((await troupe.schedules()).map(({ next }) => next), [
    "2027-07-02T02:00:00.000Z",
    "2027-07-02T00:00:00.000Z",
  ]);
});
