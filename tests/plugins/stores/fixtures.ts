import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Entry, Lease, NewRun, Release, Store } from "../../../core/contracts/store.ts";
import { StoreError } from "../../../core/data/errors.ts";
import type { Message } from "../../../core/data/message.ts";
import type { RunResult } from "../../../core/data/result.ts";

export const TIME = "2030-01-02T03:04:05.678Z";
export const HOUR = 3_600_000;
/** Text that databases are known to refuse, change or read as syntax. */
export const AWKWARD = `nul\0 lone\ud800 '"; DROP TABLE runs; -- \\u0000 ? $1 troupe. 😀\r\n`;

export function newRun(id: string, rest: Partial<NewRun> = {}): NewRun {
  return { id, name: "clerk", userId: null, sessionId: null, createdAt: TIME, ...rest };
}

export function entry(seq: number, data: object = { seq }): Entry {
  return { seq, time: TIME, type: "effect.tool", key: `/tool#${seq}`, data };
}

export function message(content: string): Message {
  return { id: content, timestamp: TIME, role: "user", content, metadata: {} };
}

export function release(status: Release["status"], rest: Partial<Release> = {}): { release: Release } {
  return { release: { status, result: { status, content: "so far" } as RunResult, lettersRead: 0, ...rest } };
}

/** What a run leaves in a session after adding these messages. */
export function turn(id: string, userId: string | null, ...texts: string[]): Pick<Release, "session"> {
  const added = texts.map(message);
  const record = { id, userId, summary: null, messages: added, lastRunId: "last", updatedAt: TIME };
  return { session: { record, added } };
}

/** Creates a running run with one entry. */
export async function start(
  store: Store,
  id: string,
  rest: Partial<NewRun> = {},
  ttlMs = HOUR,
): Promise<Lease> {
  const owner = crypto.randomUUID();
  await store.create(newRun(id, rest), [entry(1)], { owner, ttlMs });
  return { runId: id, owner };
}

export function refused(call: Promise<unknown>, code: string, message = /./): Promise<void> {
  return assert.rejects(call, (error: StoreError) => {
    assert.ok(error instanceof StoreError, error.stack);
    assert.match(error.message, message);
    assert.equal(error.code, code);
    return true;
  });
}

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
