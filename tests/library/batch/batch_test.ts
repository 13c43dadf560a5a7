import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { LLMProviderError } from "../../../mod.ts";
import { afterTool, lastText, pause, probe, until, untilAborted } from "../../support/team.ts";
import { desk, itemsOf, shout } from "./support.ts";

const refusal = () => new LLMProviderError("No.", { code: "provider_rejected" });

Deno.test("results keep the input's order, and no more items than the concurrency run at once", async () => {
  let active = 0;
  let peak = 0;
  await using d = await desk(async (request) => {
    peak = Math.max(peak, ++active);
    await until(() => peak >= 4);
    if (lastText(request) === "m0") await until(() => d.requests.length === 70);
    active--;
    return shout(request);
  });
  const seen: unknown[] = [];
  const progress = await d.batch(itemsOf(70), {
    concurrency: 4,
    onProgress: (_, item) => seen.push(item?.id),
  });
  assert.deepEqual(progress, { total: 70, completed: 70, kept: 0, failed: 0, waiting: 0, costUsd: 350 });
  assert.deepEqual(
    d.lines().map(({ id, content }) => [id, content]),
    itemsOf(70).map((_, n) => [`i${n}`, `M${n}`]),
  );
  assert.deepEqual([peak, seen.length, seen[0]], [4, 71, undefined]);
  assert.deepEqual(await d.troupe.runs.list(), [], "a store in memory keeps no completed item");
});

Deno.test("a rerun does only what has failed, changed or is new", async () => {
  let broken = true;
  await using d = await desk((request) => broken && lastText(request) === "m1" ? refusal() : shout(request));
  const items = itemsOf(5);
  assert.equal((await d.batch(items)).failed, 1);
  assert.deepEqual(d.lines()[1].error, { code: "provider_rejected", message: "No." });
  broken = false;
  const edited = [
    { id: "new", message: "n" },
    items[0],
    items[1],
    { ...items[2], variables: { a: 1 } },
    items[4],
  ];
  const { kept, completed, costUsd } = await d.batch(edited);
  assert.deepEqual(d.requests.slice(5).map(lastText).sort(), ["m1", "m2", "n"]);
  assert.deepEqual([kept, completed, costUsd, d.column("content")], [2, 5, 35, [
    "N",
    "M0",
    "M1",
    "M2",
    "M4",
  ]]);
});

Deno.test("items with no id go by their content, and a changed file is a changed item", async () => {
  await using d = await desk();
  d.file("note.txt", "one");
  const items = [{ message: "a" }, { message: "a" }, { files: ["note.txt"] }];
  await d.batch(items);
  await d.batch([{ message: "top" }, ...items]);
  assert.deepEqual([d.requests.length, d.column("id")], [4, ["1", "2", "3", "4"]]);
  d.file("note.txt", "two");
  await d.batch(items);
  assert.deepEqual(d.requests.slice(4).map(lastText), ["note.txt:\n\ntwo"]);
});

Deno.test("a failed item is resumed, so its tool does not run again", async () => {
  let broken = true;
  const pay = probe("pay");
  await using d = await desk(
    (request) => afterTool(request) ? broken ? refusal() : "paid" : { calls: [["pay"]] },
    {},
    { tools: [pay] },
  );
  await d.batch(itemsOf(1));
  broken = false;
  await d.batch(itemsOf(1));
  assert.deepEqual([pay.calls.length, d.column("content")], [1, ["paid"]]);
});

Deno.test("an item at a dead end starts afresh, unless it has acted", async () => {
  let text = "not JSON";
  const pay = probe("pay");
  await using d = await desk((request) => lastText(request) === "m1" ? { calls: [["pay"]] } : text, {}, {
    tools: [pay],
    outputSchema: { type: "object" },
  });
  await d.batch(itemsOf(2));
  const before = d.lines();
  assert.deepEqual(before.map(({ error }) => error.code), ["output_invalid", "output_invalid"]);
  text = "{}";
  await d.batch(itemsOf(2));
  const [fresh, acted] = d.lines();
  assert.deepEqual([fresh.status, acted.run_id, pay.calls.length], ["completed", before[1].run_id, 1]);
});

Deno.test("an item that failed on a model given for the batch does not keep that model", async () => {
  await using d = await desk((request) => request.model === "wrong" ? refusal() : "fine");
  assert.equal((await d.batch(itemsOf(1), { model: "priced/wrong" })).failed, 1);
  assert.equal((await d.batch(itemsOf(1))).completed, 1);
});

Deno.test("a waiting item stays so until it is answered, and its result is then collected", async () => {
  const pay = probe("pay", { approval: true });
  await using d = await desk((request) => afterTool(request) ? "paid" : { calls: [["pay"]] }, {}, {
    tools: [pay],
  });
  await d.batch(itemsOf(2));
  assert.deepEqual([(await d.batch(itemsOf(2))).waiting, d.requests.length], [2, 2]);
  await d.troupe.answer(d.lines()[1].run_id, { approved: true }).result;
  assert.equal((await d.batch(itemsOf(2))).costUsd, 15);
  assert.deepEqual([d.column("status"), pay.calls.length], [["waiting", "completed"], 1]);
});

Deno.test("a stopped batch writes what it has, and a second batch on its output is refused meanwhile", async () => {
  let stuck = true;
  await using d = await desk((request, signal) =>
    stuck && lastText(request) === "m1" ? untilAborted(signal) : shout(request)
  );
  const stop = new AbortController();
  const batch = d.batch(itemsOf(3), { concurrency: 1, signal: stop.signal });
  await until(() => d.requests.length === 2);
  await assert.rejects(d.batch(itemsOf(3)), { code: "conflict" });
  stop.abort();
  assert.equal((await batch).failed, 0);
  assert.deepEqual([d.column("status"), d.lines()[2].run_id], [["completed", "cancelled", "pending"], null]);
  stuck = false;
  assert.deepEqual([(await d.batch(itemsOf(3))).completed, d.requests.length], [3, 4]);
});

Deno.test("closing the Troupe waits for the batch's output", async () => {
  await using d = await desk((_request, signal) => untilAborted(signal));
  const batch = d.batch(itemsOf(2), { concurrency: 1 });
  await until(() => d.requests.length);
  await d.troupe.close();
  assert.deepEqual([d.column("status"), (await batch).completed], [["cancelled", "pending"], 0]);
});

Deno.test("an output alone is enough to go on from, and removing it starts a new batch", async () => {
  await using d = await desk();
  await d.batch(itemsOf(3));
  rmSync(`${d.out}.ledger`);
  d.file("out.jsonl", readFileSync(d.out, "utf8").slice(0, -20));
  assert.deepEqual([(await d.batch(itemsOf(3))).kept, d.requests.length], [2, 4]);
  rmSync(d.out);
  assert.deepEqual([(await d.batch(itemsOf(3))).kept, d.requests.length], [0, 7]);
});

Deno.test("a file that no batch wrote is never replaced", async () => {
  await using d = await desk();
  for (const content of ['{"id":"a","message":"b"}\n', "my notes", "42\n"]) {
    const input = d.file("out.jsonl", content);
    await assert.rejects(d.batch(input), /is not a batch's result/);
    assert.equal(readFileSync(d.out, "utf8"), content);
  }
  await assert.rejects(d.batch(itemsOf(1), { out: d.folder.path }), /is a folder/);
  assert.deepEqual([readdirSync(d.folder.path), d.requests.length], [["out.jsonl"], 0]);
});

Deno.test("results outlive an output that cannot be written, and a listener that throws", async () => {
  await using d = await desk();
  mkdirSync(`${d.out}.partial`);
  await assert.rejects(d.batch(itemsOf(2)), /The results are kept/);
  rmSync(`${d.out}.partial`, { recursive: true });
  const onProgress = (_, item) => item && assert.fail("The listener broke.");
  await assert.rejects(d.batch(itemsOf(5), { concurrency: 1, onProgress }), /The listener broke/);
  assert.deepEqual(d.column("content"), ["M0", "M1", "M2", "", ""]);
  assert.equal(d.requests.length, 3);
});

Deno.test("wrong options and wrong items are refused before anything is run or written", async () => {
  await using d = await desk();
  for (
    const wrong of [{ concurrency: 0 }, { budgetUsd: NaN }, { out: "" }, { model: "no/such" }, { user: "" }]
  ) await assert.rejects(d.batch(itemsOf(1), wrong), { code: "config_invalid" });
  await assert.rejects(d.troupe.batch("clark", itemsOf(1), { out: d.out }), /"clerk"/);
  await assert.rejects(d.batch([{ message: "a" }, { message: 7 }]), /item 2: The message must be text/);
  assert.deepEqual([readdirSync(d.folder.path), d.requests.length], [[], 0]);
});

Deno.test("a function can be the step, and the items can come one at a time", async () => {
  await using d = await desk();
  async function* items() {
    for (const n of [1, 2]) yield await pause().then(() => ({ id: n, message: "x", variables: { n } }));
  }
  const double = (state) => state.setVariable("twice", 2 * state.variables.n);
  await d.troupe.batch(double, items(), { out: d.out });
  assert.deepEqual(d.lines().map(({ id, variables }) => [id, variables.twice]), [[1, 2], [2, 4]]);
});
