import assert from "node:assert/strict";
import { createHandler } from "../../../apps/server/mod.ts";
import { pause, teamWith, until } from "../../support/team.ts";

const statusOf = async (troupe, runId) => (await troupe.runs.get(runId)).status;

Deno.test("a handler's worker starts with its first request", async () => {
  await using troupe = await teamWith(() => "ok");
  troupe.member("clerk");
  const runId = await troupe.queue.submit("clerk", "go");
  const handler = createHandler(troupe);
  await pause(200);
  assert.equal(await statusOf(troupe, runId), "pending");
  await handler(new Request("http://localhost/health"));
  await until(async () => await statusOf(troupe, runId) === "completed");
});
