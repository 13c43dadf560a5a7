import { existsSync } from "node:fs";
import { open, realpath, rename, rm, stat } from "node:fs/promises";
import { ConfigurationError, messageOf, StoreError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import { type Line as TextLine, openText, Unreadable } from "../../core/rows/lines.ts";
import type { Ledger, LedgerItem } from "./ledger.ts";
import { keyIn } from "./run_ids.ts";

const CHUNK = 64 * 1024;
const LONGEST_LINE = 2 ** 27;

/** Refuses an output that can never be one, before anything is put beside it. */
export async function checkOutput(out: string): Promise<void> {
  if (typeof out !== "string" || !out.trim()) {
    throw new ConfigurationError("A batch needs the path of its output.");
  }
  const found = await stat(out).catch(() => undefined);
  if (found ? !found.isFile() : /[\\/]$/.test(out)) throw refusal(out, "is a folder or a device");
}

/**
 * Refuses to replace a file that no batch wrote. The results in one that a batch did write are taken in, so
 * that an output is enough to go on from where its ledger was left behind.
 */
export async function adoptOutput(ledger: Ledger, out: string): Promise<void> {
  if (!existsSync(out)) return;
  let ours = false;
  for await (const { line, text } of linesOf(out)) {
    if (!text.trim()) continue;
    const wire = parse(text);
    const key = keyIn(wire?.run_id);
    // A line that was cut short only loses its own result.
    if (!wire && (ours || /^\{"id":.*"run_id":"batch-/.test(text.slice(0, 1000)))) continue;
    const unstarted = wire?.run_id === null && "stop_reason" in wire;
    if (!wire || !(key || unstarted)) {
      throw refusal(out, `exists, and its line ${line} is not a batch's result`);
    }
    ours = true;
    if (!key || ledger.knows(key)) continue;
    const { id: _, ...result } = wire;
    ledger.begin(key, wire.run_id!);
    ledger.settle(key, wire.status ?? "failed", wire.usage?.cost_usd ?? null, result);
  }
}

/** Writes a line for each item. The file is replaced in one step, so a crash leaves the old one whole. */
export async function writeOutput(
  ledger: Ledger,
  out: string,
  resultOf: (listed: LedgerItem) => unknown,
): Promise<void> {
  const old = await stat(out).catch(() => undefined);
  const target = old ? await realpath(out) : out;
  const draft = `${target}.partial`;
  try {
    const file = await open(draft, "w", old && old.mode & 0o777);
    try {
      let lines = "";
      for (const listed of ledger.items("all")) {
        lines += `${JSON.stringify({ id: listed.item.id, ...resultOf(listed) as object })}\n`;
        if (lines.length < CHUNK) continue;
        await file.writeFile(lines);
        lines = "";
      }
      await file.writeFile(lines);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, target);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    const message = `Cannot write ${out} (${messageOf(cause)}). The results are kept: run the batch again.`;
    throw new StoreError(message, { cause });
  }
  ledger.markPublished();
}

async function* linesOf(out: string): AsyncGenerator<TextLine> {
  try {
    yield* (await openText(out, LONGEST_LINE)).lines();
  } catch (error) {
    const why = error instanceof Unreadable ? "is not a batch's" : `cannot be read (${messageOf(error)})`;
    throw refusal(out, `exists, and ${why}`);
  }
}

function refusal(out: string, why: string): ConfigurationError {
  return new ConfigurationError(`The output ${out} ${why}. Name another file.`);
}

interface Line {
  readonly id?: unknown;
  readonly run_id: string | null;
  readonly status?: RunStatus;
  readonly usage?: { readonly cost_usd?: number | null };
}

function parse(text: string): Line | undefined {
  try {
    return Object(JSON.parse(text));
  } catch {
    return undefined;
  }
}
