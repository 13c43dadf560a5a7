// What every store decides, and says, in the same way.

import { Buffer } from "node:buffer";
import type {
  AuditEntry,
  BudgetAccount,
  BudgetCharge,
  Entry,
  Erasure,
  Release,
  RunQuery,
  SessionKey,
  Whose,
} from "../../core/contracts/store.ts";
import { StoreError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import { tenantOf } from "../../core/data/tenant.ts";

export const DEFAULT_PAGE = 50;

export const LAST_TIME = Date.parse("9999-12-31T23:59:59.999Z");

/** Whether a run in this status holds its session. */
export function isActive(status: RunStatus): boolean {
  return status === "pending" || status === "running" || status === "waiting";
}

/** The session that a query names, if any. */
export function sessionIn({ session, userId = null, tenant, labels }: RunQuery): SessionKey | undefined {
  return session === undefined ? undefined : { id: session, userId, tenant: tenant ?? tenantOf({ labels }) };
}

export function parseTime(iso: string): number {
  const time = Date.parse(iso);
  if (Number.isNaN(time)) throw new StoreError(`"${iso}" is not a time. Write it as 2030-01-31T12:00:00Z.`);
  return time;
}

/** A time in the form that runs have, so that times compare as text. */
export function comparableTime(iso: string): string {
  return new Date(Math.min(parseTime(iso), LAST_TIME)).toISOString();
}

/** A timer's time, as a whole number that a column can hold. */
export function timerTime(at: number): number {
  if (Number.isNaN(Number(at))) throw new StoreError(`A timer's time must be a number, not ${at}.`);
  return Math.max(0, Math.min(Math.ceil(at), LAST_TIME));
}

/** Where a session stands in lists, as text that sorts by time. It is also the `next` of a page that ends there. */
export function placeOf(updatedAt: string, tieBreak: string): string {
  return String(Date.parse(updatedAt) || 0).padStart(16, "0") + tieBreak;
}

export function hasLabels(
  labels: Readonly<Record<string, string>> | undefined,
  wanted: Readonly<Record<string, string>> = {},
): boolean {
  return Object.entries(wanted).every(([key, value]) => labels !== undefined && labels[key] === value);
}

/** Whether an erasure covers what is this user's in this tenant. */
export function covers(whose: Whose, userId: string | null, tenant: string | null): boolean {
  return (whose.userId === undefined || whose.userId === userId) &&
    (whose.tenant === undefined || whose.tenant === tenant);
}

/** The labels that outlive an erasure. Any other may tell who the user was. */
export function tenantLabel(labels: Readonly<Record<string, string>>): Record<string, string> {
  const tenant = tenantOf({ labels });
  return tenant === null ? {} : { tenant };
}

/** An entry of the audit, as an erasure leaves it. */
export function withPseudonyms(entry: AuditEntry, erasure: Erasure): AuditEntry {
  const { userId, by, action, labels } = entry;
  const tenant = tenantOf(entry);
  const isByThem = covers(erasure, by, tenant) && (erasure.userId !== undefined || action !== "erased");
  return {
    ...entry,
    ...covers(erasure, userId, tenant) &&
      { userId: userId && erasure.pseudonym(userId), labels: tenantLabel(labels) },
    ...isByThem && { by: by && erasure.pseudonym(by) },
  };
}

/** The entries from an index on up to the one that takes their JSON past a size. */
export function pageOf(entries: readonly Entry[], from: number, maxBytes: number): Entry[] {
  let end = from;
  for (let bytes = 0; end < entries.length && (end === from || bytes < maxBytes); end++) {
    bytes += Buffer.byteLength(JSON.stringify(entries[end]));
  }
  return entries.slice(from, end);
}

/** Accounts count in whole numbers, so that holding and settling leave no rounding error behind. */
export const ACCOUNT_SCALE = { tokens: 1, costUsd: 1e9 } as const;

export function amountOf(charge: BudgetCharge, unit: BudgetAccount["unit"]): number {
  const amount = Math.round(charge[unit] * ACCOUNT_SCALE[unit]);
  if (amount >= 0 && Number.isFinite(amount)) return amount;
  throw new StoreError(`A budget cannot be charged ${charge[unit]} as ${unit}. Give a number from 0 up.`);
}

export function checkCharge(charge: BudgetCharge): void {
  amountOf(charge, "tokens");
  amountOf(charge, "costUsd");
}

export function limitOf({ key, limit, unit }: BudgetAccount): number {
  if (limit >= 0) return Math.min(Math.round(limit * ACCOUNT_SCALE[unit]), Number.MAX_VALUE);
  throw new StoreError(`The limit of the budget "${key}" must be a number from 0 up, not ${limit}.`);
}

/** A command that came while the owner was leaving must not wait for a reader that never comes. */
export function hasUnread({ commandsRead }: Release, commands: number): boolean {
  return commandsRead !== undefined && commands > commandsRead;
}

export function runMissing(runId: string): StoreError {
  return new StoreError(`There is no run "${runId}" in this store.`, { code: "not_found" });
}

export function idTaken(runId: string): StoreError {
  return conflict(`There is already a run "${runId}". Choose another id.`);
}

export function sessionBusy(runId: string, status: RunStatus): StoreError {
  return conflict(`The session is in use by run "${runId}", which is ${status}. Finish or cancel it first.`);
}

export function runLive(runId: string): StoreError {
  return conflict(`Run "${runId}" is still running. Cancel it, or let it end.`);
}

export function leaseLost(runId: string): StoreError {
  return conflict(`This process no longer owns run "${runId}": it was released, taken over or deleted.`);
}

export function outOfOrder(runId: string, seq: number): StoreError {
  return conflict(`Entry ${seq} does not follow the last in the journal of run "${runId}".`);
}

function conflict(message: string): StoreError {
  return new StoreError(message, { code: "conflict" });
}

export function tooNew(location: string, format: number, known: number): StoreError {
  return new StoreError(
    `The store ${location} has format ${format}, which is newer than this version reads (${known}). Upgrade Troupe.`,
  );
}
