import assert from "node:assert/strict";
import { soak } from "./soak.ts";

Deno.test("twelve kills at random instants lose no run, and repeat no effect", async () => {
  const { faults, figures } = await soak(12, 7);
  assert.deepEqual(faults, []);
  assert.ok(figures!["Kills inside a run"] >= 6, JSON.stringify(figures));
});
