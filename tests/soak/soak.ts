import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import * as fc from "fast-check";
import { type RunRecord, textOf } from "../../mod.ts";
import { openStore } from "../../plugins/stores/mod.ts";
import type { Cluster } from "../support/postgres.ts";
import { serveCarrier } from "./carrier.ts";
import type { Life } from "./doors.ts";
import { figuresOf, inspectStore, ordersIn, type Wreck } from "./inspect.ts";
import { ledgerIn } from "./ledger.ts";

/** How orders come in, whether they use an MCP server, and where they are stored. */
export interface Scene {
  door: Life["door"];
  mcp?: boolean;
  /** Default: SQLite. */
  postgres?: Cluster;
}

/** A kill comes `ms` after a process has heard this many events. With none, it is still opening the store. */
interface Instant {
  events: number;
  ms: number;
}

// Counting events, not time since the start, spreads the kills over the runs on a machine of any speed.
const INSTANT = fc.oneof(
  {
    weight: 9,
    arbitrary: fc.record({
      events: fc.integer({ min: 1, max: 160 }),
      ms: fc.nat(8),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({ events: fc.constant(0), ms: fc.nat(150) }),
  },
);

/** Kills a process `kills` times on a new store, lets one more finish, and lists all that went wrong. */
export async function soak({ door, mcp, postgres }: Scene, kills: number, seed: number) {
  const dir = mkdtempSync(join(tmpdir(), "troupe-soak-"));
  await using carrier = mcp ? serveCarrier(dir) : undefined;
  const life = {
    door,
    dir,
    store: await postgres?.database() ?? join(dir, "troupe.db"),
    carrier: carrier?.url,
  };
  const ledger = ledgerIn(dir);
  const faults: string[] = [];
  /** How long the ledger was when a call's outcome was first seen in the store. */
  const recordedBy = new Map<string, number>();
  let before: Wreck = new Map();
  let insideRuns = 0;

  const instants = await fc.sample(INSTANT, { seed, numRuns: kills, unbiased: true });
  for (const instant of [...instants, undefined]) {
    const { heard, fault } = await live(life, instant);
    const after = await inspect(life);
    const noted = ledger.lines().length;
    if (fault) return { faults: [...faults, fault], dir, figures: {} };
    for (const [id, seq] of heard) {
      if ((after.get(id)?.entries.length ?? 0) < seq) faults.push(`${id}: event ${seq} was heard, and lost`);
    }
    for (const [id, { entries }] of before) {
      const kept = after.get(id)?.entries.slice(0, entries.length);
      if (!isDeepStrictEqual(kept, entries)) faults.push(`${id}: its journal has changed`);
    }
    for (const [id, { entries }] of after) {
      for (const { key } of entries.filter(({ type }) => /^(model|action)\.completed/.test(type))) {
        if (!recordedBy.has(id + key)) recordedBy.set(id + key, noted);
      }
    }
    for (const { run: { id, parent }, entries } of after.values()) {
      const hasEnded = entries.some(({ type }) => type === "run.completed" || type === "run.failed");
      const isOutlived = parent && !hasEnded && after.get(parent.runId)?.run.status === "completed";
      if (isOutlived) faults.push(`${id}: its parent has ended before it`);
    }
    if ([...after].some(([id, { run }]) => run.status === "running" && heard.has(id))) insideRuns++;
    before = after;
  }

  const lines = ledger.lines();
  lines.forEach(({ order, what, key }, index) => {
    if (what === "accepted" && !before.has(key!)) faults.push(`${order}: it was accepted, and lost`);
    if (what === "call" && index >= (recordedBy.get(order + key) ?? Infinity)) {
      faults.push(`${order}: ${key} was recorded, and called again`);
    }
  });
  for (const run of ordersIn(before)) {
    faults.push(...ledger.faults(run.message!, { delivered: true, insured: mcp }));
    const children = [...before.values()].filter((each) => each.run.parent?.runId === run.id);
    const statuses = children.map(({ run }) => run.status).join();
    if (statuses !== "completed") faults.push(`${run.message}: its child runs are [${statuses}]`);
  }
  faults.push(...await endingFaults(life, before));
  if (!faults.length) rmSync(dir, { recursive: true });
  return {
    faults,
    dir,
    figures: { "Kills": kills, "Kills inside a run": insideRuns, ...figuresOf(before, lines) },
  };
}

/** Runs one process until its instant, or to its end. Resolves to the last `seq` that it heard of each run. */
async function live(life: Life, instant?: Instant) {
  const script = fileURLToPath(new URL("life.ts", import.meta.url));
  const flags = ["-q", "-RWES", "--allow-net=127.0.0.1"];
  const child = spawn(
    Deno.execPath(),
    ["run", ...flags, script, JSON.stringify({ ...life, last: !instant })],
    {
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 240_000,
    },
  );
  const heard = new Map<string, number>();
  let events = 0;
  let stderr = "";
  child.stderr.on("data", (text) => stderr += text);
  createInterface(child.stdout).on("line", (line) => {
    const [order, seq] = line.split(" ");
    if (seq) heard.set(order, Number(seq));
    if (events++ === instant?.events) {
      setTimeout(() => child.kill("SIGKILL"), instant!.ms);
    }
  });
  const [code, signal] = await once(child, "close");
  const asPlanned = instant ? signal === "SIGKILL" : code === 0;
  return {
    heard,
    fault: asPlanned ? undefined : `A process ended with ${signal ?? code}: ${stderr}`,
  };
}

/** A SQLite store is read from a copy, so that the next process finds the files as the kill left them. */
function locationToRead({ store, dir }: Life) {
  if (!store.startsWith(dir)) return store;
  const copy = join(dir, "copy.db");
  for (const suffix of ["", "-wal", "-journal", "-shm"]) {
    rmSync(copy + suffix, { force: true });
    if (existsSync(store + suffix)) copyFileSync(store + suffix, copy + suffix);
  }
  return copy;
}

async function inspect(life: Life) {
  const store = await openStore(locationToRead(life));
  return await inspectStore(store).finally(() => store.close());
}

async function endingFaults(life: Life, wreck: Wreck) {
  const runs = ordersIn(wreck);
  const answerTo = ({ message }: RunRecord) => `closer finished ${message}`;
  const faults = runs.filter((run) => run.status !== "completed" || run.result?.content !== answerTo(run))
    .map(({ message, status }) => `${message}: it is ${status}, without its answer`);
  if (life.door === "batch") {
    const written = readdirSync(life.dir).filter((name) => /^batch-\d+\.jsonl$/.test(name))
      .flatMap((name) => readFileSync(join(life.dir, name), "utf8").trim().split("\n"))
      .map((line) => JSON.parse(line).content);
    if (!isDeepStrictEqual(written.sort(), runs.map(answerTo).sort())) {
      faults.push("the output does not have each item once");
    }
    return faults;
  }
  const store = await openStore(life.store);
  for (const [id, turns] of Map.groupBy(runs, ({ sessionId }) => sessionId!)) {
    const said = (await store.sessions.transcript({ id, userId: null })).map(({ content }) =>
      textOf(content)
    );
    const expected = turns.flatMap((run) => [run.message, answerTo(run)]);
    if (!isDeepStrictEqual(said.filter((text) => expected.includes(text)), expected)) {
      faults.push(`${id}: the session does not have each turn once, in order`);
    }
  }
  await store.close();
  return faults;
}
