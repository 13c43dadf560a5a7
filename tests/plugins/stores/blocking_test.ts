import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { LeaseRenewer } from "../../../library/driver/lease_renewer.ts";
import { memoryStore, openStore } from "../../../plugins/stores/mod.ts";
import { LeaseThread } from "../../../plugins/stores/sql/lease_thread.ts";
import { postgresTest } from "../../support/postgres.ts";
import { closing, HOUR, scratch, until } from "./fixtures.ts";

const BLOCKER = fileURLToPath(new URL("blocker.ts", import.meta.url));

async function keepsBlockedRuns(location) {
  await using store = closing(await openStore(location));
  const ways = {
    announced: "SIGSTOP",
    background: "SIGKILL",
    "held for a beat": "SIGKILL",
    stuck: undefined,
  };
  const outcomes = await Promise.allSettled(
    Object.entries(ways).map(async ([how, signal]) => {
      const args = ["run", "-q", "-RWES", "--allow-net=127.0.0.1", BLOCKER, location, how];
      const child = spawn(Deno.execPath(), args, { stdio: ["ignore", "pipe", "inherit"] });
      const closed = once(child, "close");
      const lease = async () => (await store.get(`"${how}"`)).lease;
      try {
        await Promise.race([once(child.stdout, "data"), closed]);
        const { expiresAt } = await lease();
        await until(async () => (await lease()).expiresAt > expiresAt + (signal ? 3000 : 0));
        if (signal) process.kill(child.pid, signal);
        await until(async () => (await lease()).expired);
      } finally {
        child.kill("SIGKILL");
        await closed;
      }
    }),
  );
  assert.deepEqual(outcomes.filter(({ status }) => status === "rejected"), []);
}

Deno.test("on SQLite, a blocked process keeps its runs until it is paused, killed or stuck", async () => {
  using temp = scratch();
  await keepsBlockedRuns(temp.file);
});

postgresTest(
  "on PostgreSQL, a blocked process keeps its runs until it is paused, killed or stuck",
  async (cluster) => {
    await keepsBlockedRuns(await cluster.database());
  },
);

Deno.test("the thread ends quietly with its store", async () => {
  using temp = scratch();
  const ended = await promisify(execFile)(Deno.execPath(), [
    "run",
    "-q",
    "-RWES",
    BLOCKER,
    temp.file,
    "closed",
  ]);
  assert.equal(ended.stderr, "");
});

Deno.test("a short foreground run is not handed to the keeper until blocking is expected", () => {
  const calls = [];
  const coordinator = {
    keep: ({ runId }) => calls.push(`+${runId}`),
    drop: ({ runId }) => calls.push(`-${runId}`),
  };
  const renewer = new LeaseRenewer(Object.assign(memoryStore(), { coordinator }), HOUR);
  const [a, b, c] = [..."abc"].map((runId) => ({ lease: { runId, owner: "o" }, background: false }));
  renewer.add(a);
  renewer.remove(a);
  renewer.add(b);
  assert.deepEqual(calls, []);
  renewer.expectBlocking();
  renewer.expectBlocking();
  renewer.add(c);
  for (const run of [b, c]) renewer.remove(run);
  assert.deepEqual(calls, ["+b", "+c", "-b", "-c"]);
});

Deno.test("a thread that cannot start harms nothing", () => {
  const lease = { runId: "a", owner: "o" };
  const thread = new LeaseThread({ source: "async () => {}", data: () => "cannot be sent to a thread" });
  assert.doesNotThrow(
    () => [thread.add(lease, HOUR, HOUR), thread.renewed(0), thread.remove(lease), thread.close()],
  );
});
