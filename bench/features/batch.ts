import { writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { report, timed, verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { type Mock, startMock } from "../harness/mock.ts";
import { benchPath, CONFINED, reportOf, runDeno } from "../harness/process.ts";
import { scratch } from "../harness/sample.ts";
import { promptFor } from "../task.ts";

interface Cost {
  readonly cpuMs: number;
  readonly wallMs: number;
  readonly peakMiB: number;
}

const CONCURRENCY = 64;
const LATENCY_MS = 200;

/** Times whole batches, from reading the input to writing the output, over HTTP and recorded in SQLite. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  const few = scaled(5_000, effort);
  const small = await costOf(mock, few, 0);
  const large = await costOf(mock, 10 * few, 0);
  const waves = scaled(150, effort);
  const slow = await costOf(mock, waves * CONCURRENCY, LATENCY_MS);
  const share = 100 * waves * LATENCY_MS / slow.wallMs;
  const [many, against] = [`Batch: ${counted(10 * few)} items`, `against ${counted(few)}`];
  return [
    { name: `${many}, rate`, value: 10 * few / (large.wallMs / 1000), unit: "items/s" },
    { name: `${many}, CPU for each`, value: large.cpuMs / (10 * few), unit: "ms" },
    { name: `${many}, peak memory`, value: large.peakMiB, unit: "MiB" },
    atMost(12, { name: `${many}, time ${against}`, value: large.wallMs / small.wallMs, unit: "×" }),
    atMost(1.5, { name: `${many}, memory ${against}`, value: large.peakMiB / small.peakMiB, unit: "×" }),
    {
      name: `Batch: share of the ideal rate, at ${LATENCY_MS} ms and concurrency ${CONCURRENCY}`,
      value: share,
      unit: "%",
      target: "≥ 90",
      met: share >= 90,
    },
  ];
}

/** One batch in a fresh process, which is this file again. */
async function costOf(mock: Mock, items: number, latencyMs: number): Promise<Cost> {
  using dir = scratch();
  const message = promptFor({ steps: 1, words: 20, latencyMs });
  const lines = Array.from({ length: items }, (_, id) => JSON.stringify({ id, message }));
  writeFileSync(join(dir.path, "in.jsonl"), lines.join("\n"));
  const before = await mock.calls();
  const ended = await runDeno([...CONFINED, fileURLToPath(import.meta.url), dir.path], {
    MOCK_URL: mock.url,
  });
  verify("The count of model calls", await mock.calls() - before, items);
  return reportOf<Cost>(ended);
}

async function runBatch(dir: string): Promise<void> {
  const troupe = await createTroupe({
    config: benchPath("subjects/cli/agents.yaml"),
    store: join(dir, "runs.db"),
  });
  const options = { out: join(dir, "out.jsonl"), concurrency: CONCURRENCY };
  report(
    await timed(async () => {
      const { completed, total } = await troupe.batch("clerk", join(dir, "in.jsonl"), options);
      verify("The count of completed items", completed, total);
    }),
  );
}

if (import.meta.main) await runBatch(process.argv[2]);
