import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/memory.ts";
import { scripted } from "../../../testing/mod.ts";
import { folder } from "../tools/fixture.ts";

const config = { agents: [{ name: "host", model: "scripted/model", memory: true }] };
const remembering = [{ calls: [["remember", { text: "Favourite tea is lapsang" }]] }, "Noted."];
const open = (script, store) => createTroupe({ config, plugins: [script], store });

Deno.test("a memory reaches its own user's later runs, and nobody else's", async () => {
  using files = folder();
  {
    await using troupe = await open(scripted(remembering), files.path("runs.db"));
    await troupe.run("host", "Note this", { user: "ada" }).text();
  }
  const script = scripted(({ system }) => system.includes("lapsang") ? "Lapsang." : "No idea.");
  await using troupe = await open(script, files.path("runs.db"));
  const ask = (user) => troupe.run("host", "Which tea do I like?", { user }).text();
  assert.deepEqual(await Promise.all(["ada", "bob", undefined].map(ask)), [
    "Lapsang.",
    "No idea.",
    "No idea.",
  ]);
});

Deno.test("a run that recalled and remembered replays without the memories", async () => {
  const script = scripted([...remembering, { calls: [["remember", { text: "Takes no milk" }]] }, "Lapsang."]);
  await using troupe = await open(script);
  await troupe.run("host", "Note this", { user: "ada" }).text();
  await troupe.run("host", "Which tea? No milk.", { user: "ada", runId: "asked" }).text();
  assert.match(script.requests[2].system, /lapsang/);

  const touched = [];
  const touch = (...args) => Promise.resolve(touched.push(args) && []);
  const store = Object.assign(memoryStore(), { memories: { add: touch, search: touch, remove: touch } });
  await using elsewhere = await open(scripted(["Live."]), store);
  assert.equal(await elsewhere.replay(await troupe.runs.export("asked")).text(), "Lapsang.");
  assert.deepEqual(touched, []);

  await elsewhere.run("host", "Tea?", { user: "ada" }).text();
  assert.deepEqual(touched, [[{ namespace: "host", userId: "ada", tenant: null }, "Tea?", 5]]);
});
