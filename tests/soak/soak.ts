import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual } from "node:util";
import * as fc from "fast-check";
import { textOf } from "../../mod.ts";
import { sqliteStore } from "../../plugins/stores/mod.ts";
import { ledgerIn, UNSAFE } from "./ledger.ts";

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
      events: fc.integer({ min: 1, max: 120 }),
      ms: fc.nat(8),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({ events: fc.constant(0), ms: fc.nat(150) }),
  },
);

/** Kills a process `kills` times, lets one more finish, and lists all that went wrong. */
export async function soak(
  kills: number,
  seed: number,
  onKill = (_count: number) => {},
) {
  const dir = mkdtempSync(join(tmpdir(), "troupe-soak-"));
  const ledger = ledgerIn(dir);
  const faults: string[] = [];
  /** How long the ledger was when a call's outcome was first seen in the store. */
  const recordedBy = new Map<string, number>();
  let before: Wreck = new Map();
  let insideRuns = 0;

  const instants = await fc.sample(INSTANT, {
    seed,
    numRuns: kills,
    unbiased: true,
  });
  for (const [index, instant] of [...instants, undefined].entries()) {
    const { heard, fault } = await live(dir, instant);
    const after = await inspect(dir);
    const noted = ledger.lines().length;
    if (fault) return { faults: [...faults, fault], dir };
    for (const [order, seq] of heard) {
      if ((after.get(order)?.entries.length ?? 0) < seq) {
        faults.push(`${order}: event ${seq} was heard, and lost`);
      }
    }
    for (const [order, { entries }] of before) {
      const kept = after.get(order)?.entries.slice(0, entries.length);
      if (!isDeepStrictEqual(kept, entries)) {
        faults.push(`${order}: its journal has changed`);
      }
    }
    for (const [order, { entries }] of after) {
      for (
        const { key } of entries.filter(({ type }) => /^(model|tool)\.completed/.test(type))
      ) {
        if (!recordedBy.has(order + key)) recordedBy.set(order + key, noted);
      }
    }
    if (
      [...after].some(([order, { run }]) => run.status === "running" && heard.has(order))
    ) insideRuns++;
    before = after;
    if (instant) onKill(index + 1);
  }

  const lines = ledger.lines();
  lines.forEach(({ order, what, key }, index) => {
    if (what === "accepted" && !before.has(order)) {
      faults.push(`${order}: it was accepted, and lost`);
    }
    if (what === "call" && index >= (recordedBy.get(order + key) ?? Infinity)) {
      faults.push(`${order}: ${key} was recorded, and called again`);
    }
  });
  faults.push(
    ...ledger.faults([...before.keys()]),
    ...await endingFaults(dir, before),
  );
  if (!faults.length) rmSync(dir, { recursive: true });
  const entries = [...before.values()].flatMap(({ entries }) => entries);
  const count = (
    type: string,
    fits = (_data: Record<string, unknown>) => true,
  ) =>
    entries.filter((entry) => entry.type === type && fits({ ...entry.data }))
      .length;
  const figures = {
    "Kills": kills,
    "Kills inside a run": insideRuns,
    "Runs": before.size,
    "Approvals": count("approval.requested", ({ kind }) => kind === "approval"),
    "Summaries": count("context.compacted"),
    "Calls left in doubt": count(
      "approval.requested",
      ({ kind }) => kind === "in_doubt",
    ),
    "Calls in doubt that had acted": count(
      "approval.resolved",
      ({ approved }) => !approved,
    ),
    "Unsafe effects": lines.filter(({ what }) => UNSAFE.includes(what)).length,
  };
  return { faults, dir, figures };
}

/** Runs one process until its instant, or to its end. Resolves to the last `seq` that it heard of each run. */
async function live(dir: string, instant?: Instant) {
  const script = fileURLToPath(new URL("life.ts", import.meta.url));
  const child = spawn(Deno.execPath(), [
    "run",
    "-q",
    "-RWES",
    script,
    dir,
    instant ? "" : "last",
  ], {
    stdio: ["ignore", "pipe", "pipe"],
    timeout: 120_000,
  });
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

type Wreck = Awaited<ReturnType<typeof inspect>>;

/** Reads a copy of the store, so that the next process finds the files as the kill left them. */
async function inspect(dir: string) {
  for (const suffix of ["", "-wal", "-journal", "-shm"]) {
    const [from, to] = [
      join(dir, `troupe.db${suffix}`),
      join(dir, `copy.db${suffix}`),
    ];
    rmSync(to, { force: true });
    if (existsSync(from)) copyFileSync(from, to);
  }
  const store = await sqliteStore(join(dir, "copy.db"));
  const runs = (await store.list({ limit: Infinity })).reverse();
  const found = await Promise.all(
    runs.map(async (run) => ({ run, entries: await store.entries(run.id) })),
  );
  await store.close();
  return new Map(found.map((each) => [each.run.id, each]));
}

async function endingFaults(dir: string, wreck: Wreck) {
  const runs = [...wreck.values()].map(({ run }) => run);
  const faults = runs.filter(({ id, status, result }) =>
    status !== "completed" || result?.content !== `closer finished ${id}`
  ).map(({ id, status }) => `${id}: it is ${status}, without its answer`);
  const store = await sqliteStore(join(dir, "troupe.db"));
  for (const [id, turns] of Map.groupBy(runs, ({ sessionId }) => sessionId!)) {
    const said = (await store.transcript({ id, userId: null })).map((
      { content },
    ) => textOf(content));
    const expected = turns.flatMap((
      run,
    ) => [run.id, `closer finished ${run.id}`]);
    if (
      !isDeepStrictEqual(
        said.filter((text) => expected.includes(text)),
        expected,
      )
    ) {
      faults.push(`${id}: the session does not have each turn once, in order`);
    }
  }
  await store.close();
  return faults;
}
