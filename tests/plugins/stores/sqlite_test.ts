import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { sqliteStore } from "../../../plugins/stores/mod.ts";
import { child, closing, entry, race, refused, release, scratch, start, until } from "./fixtures.ts";

function edit(file: string, sql: string) {
  const db = new DatabaseSync(file);
  db.exec(sql);
  db.close();
}

/** Leaves a closed store with two runs. */
async function seed(file: string) {
  await using store = closing(await sqliteStore(file));
  const lease = await start(store, "a");
  await store.append(lease, [entry(2)]);
  await store.append(lease, [entry(3)], release("failed"));
  await start(store, "b");
}

Deno.test("a new store is private to its user, and keeps the writes that were under way at its close", async () => {
  using temp = scratch();
  const file = join(temp.dir, "new", "folder", "a #?%20.db");
  const store = await sqliteStore(file);
  const appending = store.append(await start(store, "a"), [entry(2)], { sync: true });
  for (const path of [file, `${file}-wal`, join(temp.dir, "new")]) {
    assert.equal(statSync(path).mode & 0o077, 0);
  }
  await Promise.all([store.close(), store.close(), appending]);
  await refused(store.get("a"), "store_failed", /is closed/);
  await refused(start(store, "b"), "store_failed", /is closed/);
  await using reopened = closing(await sqliteStore(file));
  assert.deepEqual(await reopened.entries("a"), [entry(1), entry(2)]);
});

const spoilt: Record<string, [spoil: (file: string) => unknown, message: RegExp]> = {
  "a text file": [(file) => writeFileSync(file, "agents: []\n"), /not a Troupe store/],
  "a file of one byte": [(file) => writeFileSync(file, "\n"), /not a Troupe store/],
  "another program's database": [
    (file) => edit(file, "PRAGMA application_id = 0; PRAGMA journal_mode = DELETE"),
    /not a Troupe store/,
  ],
  "a newer store": [(file) => edit(file, "PRAGMA user_version = 99"), /format 99.*Upgrade/],
  "a truncated store": [(file) => truncateSync(file, 10_000), /is damaged/],
  "a store with a page overwritten": [
    (file) => writeFileSync(file, readFileSync(file).fill(0xff, 4096, 8192)),
    /is damaged/,
  ],
};

for (const [what, [spoil, message]] of Object.entries(spoilt)) {
  Deno.test(`${what} is refused untouched`, async () => {
    using temp = scratch();
    await seed(temp.file);
    spoil(temp.file);
    const before = readFileSync(temp.file);
    await refused(sqliteStore(temp.file), "store_failed", message);
    assert.ok(readFileSync(temp.file).equals(before));
    assert.deepEqual(readdirSync(temp.dir), ["troupe.db"]);
  });
}

Deno.test("a damaged or missing row names its run, and spares the others", async () => {
  const changes = ["'[[1,'", "'null'", "'[7]'", "'[]'"].map((json) => `UPDATE journal SET entries = ${json}`);
  for (const change of [...changes, "DELETE FROM journal"]) {
    using temp = scratch();
    await seed(temp.file);
    edit(temp.file, `${change} WHERE first_seq = 2; UPDATE runs SET result = '{' WHERE id = 'a'`);
    await using store = closing(await sqliteStore(temp.file));
    await refused(store.entries("a"), "store_failed", /journal of run "a" is damaged/);
    await refused(store.get("a"), "store_failed", /result of run "a" is damaged/);
    assert.deepEqual(await store.entries("b"), [entry(1)]);
    assert.equal(await store.delete("a"), true);
  }
});

Deno.test("a place where no file can be written is a clear error", async () => {
  using temp = scratch();
  writeFileSync(temp.file, "");
  await refused(sqliteStore(join(temp.file, "inside.db")), "store_failed", /cannot be written/);
  await refused(sqliteStore(temp.dir), "store_failed", /cannot be written/);
});

Deno.test("a write waits for a lock without blocking, and gives up clearly on one that stays", async () => {
  using temp = scratch();
  await using store = closing(await sqliteStore(temp.file));
  const lease = await start(store, "a");
  const other = new DatabaseSync(temp.file);
  other.exec("BEGIN IMMEDIATE");
  await refused(store.append(lease, [entry(2)]), "store_failed", /locked by another process/);
  const waiting = store.append(lease, [entry(2)]);
  await sleep(20);
  assert.deepEqual(await store.entries("a"), [entry(1)]);
  other.close();
  await waiting;
  assert.equal((await store.entries("a")).length, 2);
});

Deno.test("an idle worker looks for work without the write lock", async () => {
  using temp = scratch();
  await using store = closing(await sqliteStore(temp.file));
  const timers = [{ name: "later", at: Date.now() + 3_600_000 }];
  await store.append(await start(store, "a"), [], { ...release("waiting"), timers });
  const other = new DatabaseSync(temp.file);
  other.exec("BEGIN IMMEDIATE");
  const found = await Promise.all([store.timers.take(9, 1000), store.list({ due: true })]).finally(() =>
    other.close()
  );
  assert.deepEqual(found, [[], []]);
});

Deno.test("a full disk is a clear error, and loses nothing recorded", async () => {
  using temp = scratch();
  await using writer = child("fill", temp.file, "a", "trap '' XFSZ; ulimit -f 2000");
  assert.equal(await writer.ended, 0);
  const [recorded, error] = writer.lines().slice(-2);
  assert.match(error, /^StoreError: .* disk is full/);
  await using store = closing(await sqliteStore(temp.file));
  assert.equal((await store.entries("a")).length, Number(recorded));
});

const canMount = spawnSync("unshare", ["-rm", "true"]).status === 0;

Deno.test(
  "a full disk lists its runs, and a nearly full one prunes them",
  { ignore: !canMount },
  async () => {
    using temp = scratch();
    // The small disk is mounted for the child alone.
    const setup =
      `set -- unshare -rm sh -c 'mount -t tmpfs -o size=8m none "$0" && exec "$@"' '${temp.dir}' "$@"`;
    await using user = child("cramped", temp.file, "", setup);
    assert.equal(await user.ended, 0);
    assert.deepEqual(user.lines().map(stripVTControlCharacters), [
      "ENOSPC",
      "50 50",
      "disk is full",
      "200 0",
    ]);
  },
);

Deno.test("a killed writer loses no append that had resolved", async () => {
  using temp = scratch();
  const writer = child("fill", temp.file, "a");
  await until(() => writer.lines().length > 50).finally(writer[Symbol.asyncDispose]);
  await using store = closing(await sqliteStore(temp.file));
  assert.ok((await store.entries("a")).length >= Number(writer.lines().at(-1)));
});

Deno.test("several processes create one file at once, and write to it together", async () => {
  using temp = scratch();
  await race(temp.file, sqliteStore);
});
