import assert from "node:assert/strict";
import { callsThenDone, probe, teamWith } from "../support/team.ts";

Deno.test("an export with a damaged field is refused, and leaves no run behind", async () => {
  await using troupe = await teamWith(callsThenDone(["pay"]));
  const clerk = troupe.member("clerk", { tools: [probe("pay", { approval: true })] });
  const { runId } = await troupe.run(clerk, "Pay", { labels: { tenant: "acme" } }).result;
  const exported = await troupe.runs.export(runId);
  await troupe.runs.delete(runId);

  const damages: [(start, result) => unknown, RegExp][] = [
    [(_start, result) => result.waiting = null, /its result is damaged/],
    [(_start, result) => result.waiting[0].kind = "other", /its result is damaged/],
    [(_start, result) => result.waiting[0].expires_at = "soon", /its result is damaged/],
    [(start) => start.labels.tenant = 7, /does not open with the run's start/],
    [(start) => start.message = [null], /lacks a field, or has one of the wrong type/],
  ];
  for (const [damage, message] of damages) {
    const lines = exported.trim().split("\n").map((line) => JSON.parse(line));
    damage(lines[1].data.detail, lines.at(-1).data.result);
    const text = lines.map((line) => JSON.stringify(line)).join("\n");
    await assert.rejects(troupe.runs.import(text), { name: "StoreError", message });
    assert.deepEqual(await troupe.runs.list(), []);
  }
  assert.equal(await troupe.runs.import(exported), runId);
});
