import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Store } from "../../../core/contracts/store.ts";

export * from "../../../testing/store_contract_fixtures.ts";
export { claimer } from "../../../testing/store_contract_queue.ts";

export async function until(condition: () => unknown): Promise<void> {
  for (const deadline = Date.now() + 60_000; !await condition(); await sleep(20)) {
    assert.ok(Date.now() < deadline, `Gave up waiting for ${condition}`);
  }
}

export function closing(store: Store): Store & AsyncDisposable {
  return Object.assign(store, { [Symbol.asyncDispose]: () => store.close() });
}

export function scratch(): { dir: string; file: string } & Disposable {
  const dir = mkdtempSync(join(tmpdir(), "troupe-store-"));
  return { dir, file: join(dir, "troupe.db"), [Symbol.dispose]: () => rmSync(dir, { recursive: true }) };
}

/** Plays one of child.ts's roles in another process, under named permissions and after a shell's `setup`. */
export function child(role: string, location: string, name = "", setup = "") {
  const script = fileURLToPath(new URL("child.ts", import.meta.url));
  const deno = [Deno.execPath(), "run", "-q", "-RWES", "--allow-net=127.0.0.1", script, role, location, name];
  const process = spawn("sh", ["-c", `${setup}\nexec "$@"`, "sh", ...deno], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  let printed = "";
  process.stdout.on("data", (chunk) => printed += chunk);
  const ended = once(process, "close").then(([code]) => code);
  return {
    process,
    ended,
    lines: () => printed.split("\n").slice(0, -1),
    async [Symbol.asyncDispose]() {
      process.kill("SIGKILL");
      await ended;
    },
  };
}

/** Has four processes create one store at the same instant and write to it, and checks all that they wrote. */
export async function race(location: string, open: (location: string) => Promise<Store>): Promise<void> {
  const names = ["a", "b", "c", "d"];
  const children = names.map((name) => child("race", location, name));
  await until(() => children.every(({ lines }) => lines().length));
  for (const { process } of children) process.stdin.end();
  assert.deepEqual(await Promise.all(children.map(({ ended }) => ended)), [0, 0, 0, 0]);
  await using store = closing(await open(location));
  for (const name of names) assert.equal((await store.entries(name)).length, 100);
  const wins = children.flatMap(({ lines }) => lines().slice(1)).sort();
  assert.deepEqual(wins, ["won the answer", "won the id", "won the session"]);
}
