import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import type { Store } from "../../../core/contracts/store.ts";
import { copyStore, postgresStore, sqliteStore } from "../../../plugins/stores/mod.ts";
import { postgresTest } from "../../support/postgres.ts";
import {
  answer,
  AWKWARD,
  claimer,
  closing,
  entry,
  newRun,
  refused,
  release,
  scratch,
  start,
  take,
  TIME,
  turn,
  update,
} from "./fixtures.ts";

const key = { id: "s", userId: "ann", tenant: null };
const scope = { namespace: "notes", userId: "ann", tenant: null };

async function contentOf(store: Store) {
  const runs = await store.list({ name: "clerk", limit: 99 });
  return {
    runs,
    entries: await Promise.all(runs.map(({ id }) => store.entries(id))),
    alias: await store.get("b"),
    commands: await Promise.all(runs.map(({ id }) => store.commands(id, 0))),
    session: [await store.sessions.get(key), await store.sessions.transcript(key)],
    memories: await store.memories.search(scope, "lone", 9),
  };
}

postgresTest(
  "a copy that is cut short and run again gives PostgreSQL all of a SQLite store, once",
  async (cluster) => {
    using temp = scratch();
    const url = await cluster.database();
    await refused(copyStore(temp.file, url), "not_found");
    assert.ok(!existsSync(temp.file));

    await using source = closing(await sqliteStore(temp.file));
    const ann = { userId: "ann", sessionId: "s" };
    for (let i = 0; i < 40; i++) {
      await source.append(
        await start(source, `${i}`, ann),
        [],
        release("completed", turn("s", "ann", `turn ${i}`)),
      );
    }
    const long = await start(source, AWKWARD, ann);
    for (let seq = 2; seq <= 70; seq++) await source.append(long, [entry(seq, { AWKWARD })]);
    await source.append(long, [entry(71), entry(72)], release("waiting"));
    for (const id of "ba") await update(source, AWKWARD, { command: answer(id), alias: id });
    await source.create(newRun("queued"), [entry(1)]);
    await source.memories.add(scope, { id: "m", text: AWKWARD, createdAt: TIME });

    await using target = closing(await postgresStore(url));
    const blocker = await start(target, "blocker", { ...ann, name: "other" });
    await refused(copyStore(temp.file, url), "conflict", /"blocker"/);
    await target.append(blocker, [], release("cancelled"));
    const none = { runs: 0, entries: 0, commands: 0, sessions: 0, memories: 0 };
    assert.deepEqual(await copyStore(temp.file, url), {
      ...none,
      runs: 2,
      entries: 73,
      commands: 2,
      skipped: 42,
    });
    assert.deepEqual(await copyStore(temp.file, url), { ...none, skipped: 44 });
    assert.deepEqual(await contentOf(target), await contentOf(source));

    await take(target, long.runId, long.owner);
    await target.append(long, [entry(73)]);
    await using worker = await claimer(target);
    assert.deepEqual(await worker.ids(5), ["queued"]);

    const counts = await copyStore(temp.file, await cluster.database());
    assert.deepEqual(counts, { runs: 42, entries: 113, commands: 2, sessions: 1, memories: 1, skipped: 0 });
  },
);
