// The other process in tests of the stores. Arguments: a role, a store's location, and a name.
import { stat, truncate, writeFile } from "node:fs/promises";
import process from "node:process";
import { text } from "node:stream/consumers";
import { openStore } from "../../../plugins/stores/mod.ts";
import { answer, claimer, entry, FAR_FUTURE, release, start, update } from "./fixtures.ts";

const [role, location, name] = process.argv.slice(2);

const roles: Record<string, () => Promise<void>> = {
  async race() {
    console.log("ready");
    await text(process.stdin);
    const store = await openStore(location);
    const won = (what: string) => console.log(`won the ${what}`);
    const lost = (error: { code: string }) => error.code === "conflict" || Promise.reject(error);
    await start(store, "shared").then(() => won("id"), lost);
    await start(store, `${name} in session`, { sessionId: "s" }).then(() => won("session"), lost);
    if (await update(store, "shared", { command: answer("w") }) !== "repeated") won("answer");
    const lease = await start(store, name);
    for (let seq = 2; seq <= 100; seq++) await store.append(lease, [entry(seq)], { sync: seq % 10 === 0 });
    await store.close();
  },

  /** Prints each seq once it is recorded, until the store fails or the process is killed. */
  async fill() {
    const store = await openStore(location);
    const lease = await start(store, name);
    try {
      for (let seq = 2;; seq++) {
        await store.append(lease, [entry(seq, { text: "x".repeat(5000) })]);
        console.log(seq);
      }
    } catch (error) {
      console.log(String(error));
    }
    await store.close();
  },

  /** Fills the small disk that the store is on, and prints what can still be done as room comes back. */
  async cramped() {
    const seeded = await openStore(location);
    for (let i = 0; i < 200; i++) {
      await seeded.append(
        await start(seeded, `${i}`),
        [entry(2, { text: "x".repeat(5000) })],
        release("completed"),
      );
    }
    await seeded.close();
    const junk = `${location}.junk`;
    await writeFile(junk, new Uint8Array(20e6)).catch((error) => console.log(error.code));
    const [store, other] = [await openStore(location), await openStore(location)];
    console.log((await store.list()).length, (await other.list()).length);
    await store.prune(FAR_FUTURE).catch((error) => console.log(/disk is full/.exec(error.message)?.[0]));
    await truncate(junk, (await stat(junk)).size - 200_000);
    console.log(await store.prune(FAR_FUTURE), (await other.list()).length);
    await Promise.all([store.close(), other.close()]);
  },

  /** Blocks for good in the middle of a release, when it has locked its run and is writing the result. */
  async freeze() {
    const store = await openStore(location);
    const toJSON = () => {
      console.log("frozen");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
    };
    await store.append(
      await start(store, name, {}, -1000),
      [],
      release("completed", { result: { toJSON } as never }),
    );
  },

  /** Is killed inside a migration, once that has rewritten every run and has come to the sessions. */
  async migrate() {
    const { groupBy } = Map;
    Map.groupBy = (items, keyOf) => {
      if ([...items].some((item) => "messages" in Object(item))) process.kill(process.pid, "SIGKILL");
      return groupBy(items, keyOf);
    };
    await start(await openStore(location), name);
  },

  /** Takes runs, and never finishes one. */
  async hang() {
    const worker = await claimer(await openStore(location));
    for (;;) console.log((await worker.next()).record.id);
  },
};

await roles[role]();
