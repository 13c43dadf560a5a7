import assert from "node:assert/strict";
import { LLMProviderError } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { storeTest } from "../../support/stores.ts";
import { pause, teamWith, tempFolder, until } from "../../support/team.ts";

async function limited(script, limits, options) {
  const troupe = await teamWith(script, { providers: { scripted: limits }, ...options });
  troupe.member("a");
  return troupe;
}

storeTest("teams on one store keep one limit together", async (store) => {
  const seen = { now: 0, most: 0 };
  const script = async () => {
    seen.most = Math.max(seen.most, ++seen.now);
    await until(() => seen.most >= 2);
    await pause(20);
    return `${seen.now--}`;
  };
  await using one = await limited(script, { maxConcurrency: 2 }, { store });
  await using other = await limited(script, { maxConcurrency: 2 }, { store });
  await Promise.all([one, other, one, other, one, other].map((troupe) => troupe.run("a", "go").text()));
  assert.equal(seen.most, 2);
});

Deno.test("a team that closes gives its slots back, also in a store that is only for its limits", async () => {
  await using folder = await tempFolder();
  const file = folder.file("shared.db");
  const first = await limited(() => "ok", { maxConcurrency: 1 }, { rateLimitStore: file });
  await first.run("a", "go").text();
  await first.close();
  await using second = await teamWith(() => "ok", { store: file });
  assert.deepEqual(JSON.parse(await second.store.cursors.get("limits:scripted")).members, []);
  assert.deepEqual(await second.runs.list(), []);
});

Deno.test("a 429 in one team holds back another's calls, unless it was for a run's own key", async () => {
  const store = memoryStore();
  const busy = () => {
    throw new LLMProviderError("Busy.", {
      code: "provider_rate_limit",
      retryable: true,
      retryAfterMs: 20_000,
    });
  };
  await using refused = await limited(busy, { maxConcurrency: 9, maxRetries: 0 }, { store });
  await refused.run("a", "go", { model: { id: "scripted/model", apiKey: "a-users-key" } }).result;
  assert.equal(JSON.parse(await store.cursors.get("limits:scripted")).pausedUntil, 0);
  await refused.run("a", "go").result;
  await using other = await limited(() => "ok", { maxConcurrency: 9 }, { store });
  const held = other.run("a", "go");
  await until(async () => (await store.cursors.get("limits:scripted")).includes("next"));
  held.cancel();
  assert.deepEqual([(await held.result).status, other.requests], ["cancelled", []]);
});

Deno.test("a provider with no limit never asks the store about one", async () => {
  await using troupe = await limited(() => "ok", { maxRetries: 1 }, { rateLimitStore: "unknown://" });
  await troupe.run("a", "go").text();
  assert.deepEqual(troupe.warnings, []);
  await using warned = await limited(() => "ok", { maxConcurrency: 1 }, { rateLimitStore: "unknown://" });
  await warned.run("a", "go").text();
  assert.match(warned.warnings[0], /^The rate limits are not shared/);
});
