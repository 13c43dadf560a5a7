// What really happened, in a file that Troupe knows nothing of. Each line is one write, so a kill cannot tear it.
import { Buffer } from "node:buffer";
import { appendFileSync, closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";

export interface Line {
  /** For a `call`, the run's id. */
  order: string;
  /** `accepted`, `call` (to a model or a tool), `approved`, or the name of a tool, step or undo that has acted. */
  what: string;
  /** A call's key in the journal, an idempotency key, or the tool that was approved. */
  key?: string;
  pid: number;
}

export const UNSAFE = ["charge", "refund", "notify", "pack", "ship"];
const IF_DAMAGED = ["undo invoice", "undo reserve", "apologise"];
const IF_DELIVERED = ["weigh", "declare", "archive", "reserve", "count", "book"];
export const ALL_UNSAFE = [...UNSAFE, ...IF_DAMAGED, ...IF_DELIVERED, "carrier__insure", "restock", "reply"];

export const isDamaged = (order: string) => /[02468]$/.test(order);
/** The orders of one turn or one batch share a shelf, which is restocked once. */
export const shelfOf = (order: string) => `shelf-${/\d+/.exec(order)}`;

export function ledgerIn(dir: string) {
  const file = join(dir, "ledger.jsonl");
  const read: Line[] = [];
  const byOrder = new Map<string, Line[]>();
  let offset = 0;

  /** Reads only what is new, as a long soak's ledger has many megabytes. */
  function lines(): Line[] {
    const bytes = Buffer.alloc(existsSync(file) ? statSync(file).size - offset : 0);
    if (!bytes.length) return read;
    const descriptor = openSync(file, "r");
    readSync(descriptor, bytes, 0, bytes.length, offset);
    closeSync(descriptor);
    offset += bytes.lastIndexOf("\n") + 1;
    for (const text of bytes.toString().split("\n").slice(0, -1)) {
      const line: Line = JSON.parse(text);
      read.push(line);
      byOrder.set(line.order, [...byOrder.get(line.order) ?? [], line]);
    }
    return read;
  }

  const linesOf = (order: string) => (lines(), byOrder.get(order) ?? []);
  const note = (order: string, what: string, key?: string) =>
    appendFileSync(file, `${JSON.stringify({ order, what, key, pid: process.pid })}\n`);
  const has = (order: string, what: string) => linesOf(order).some((line) => line.what === what);

  /** Answers as a careful person would: a call in doubt runs again only where it left no trace. */
  function decide(order: string, { id, kind, tool }: { id: string; kind: string; tool: string }) {
    if (kind === "approval") note(order, "approved", tool);
    const hasActed = has(tool === "restock" ? shelfOf(order) : order, tool);
    return { id, approved: true, ...kind === "in_doubt" && hasActed && { value: {} } };
  }

  /** What is wrong with the effects of a finished order. */
  function faults(order: string, { delivered = false, insured = false, mailed = false } = {}): string[] {
    const seen = linesOf(order);
    const all = (name: string) => seen.filter(({ what }) => what === name);
    const isUndone = delivered && isDamaged(order);
    const once = [
      ...UNSAFE,
      ...delivered ? IF_DELIVERED : [],
      insured && "carrier__insure",
      mailed && "reply",
      ...isUndone ? IF_DAMAGED : [],
    ];
    const found: string[] = [];
    for (const name of ALL_UNSAFE) {
      const count = all(name).length;
      if (count !== Number(once.includes(name))) found.push(`${name} acted ${count} times`);
    }
    const restocked = linesOf(shelfOf(order)).length;
    if (delivered && restocked !== 1) found.push(`its shelf was restocked ${restocked} times`);
    for (const [name, wanted] of Object.entries({ look_up: 3, invoice: Number(delivered) })) {
      const keys = new Set(all(name).map(({ key }) => key)).size;
      if (keys !== wanted) found.push(`${name} had ${keys} idempotency keys, and not ${wanted}`);
    }
    const first = (name: string) => seen.findIndex(({ what }) => what === name);
    for (const tool of mailed ? ["refund", "reply"] : ["refund"]) {
      const approval = seen.findIndex(({ what, key }) => what === "approved" && key === tool);
      if (approval < 0 || approval > first(tool)) found.push(`${tool} had no approval`);
    }
    // A child that failed did end first, and counts only once an operator has resumed it.
    if (first("count") > first("charge") && !has(order, "child failed")) {
      found.push("its function ended before the child run");
    }
    const lastInvoice = seen.findLastIndex(({ what }) => what === "invoice");
    const unwinding = [lastInvoice, ...IF_DAMAGED.map(first)];
    if (isUndone && unwinding.some((at, index) => at < unwinding[index - 1])) {
      found.push("it was undone out of order");
    }
    return found.map((fault) => `${order}: ${fault}`);
  }

  return { lines, linesOf, note, has, decide, faults };
}
