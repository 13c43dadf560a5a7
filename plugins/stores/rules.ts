// What every store decides, and says, in the same way.

import type { Release } from "../../core/contracts/store.ts";
import { StoreError } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";

export const DEFAULT_PAGE = 50;

/** Whether a run in this status holds its session. */
export function isActive(status: RunStatus): boolean {
  return status === "pending" || status === "running" || status === "waiting";
}

/** Whether `enqueue` makes a run in this status `pending`. */
export function canQueue(status: RunStatus): boolean {
  return status === "waiting" || status === "failed" || status === "cancelled";
}

export function parseTime(iso: string): number {
  const time = Date.parse(iso);
  if (Number.isNaN(time)) throw new StoreError(`"${iso}" is not a time. Write it as 2030-01-31T12:00:00Z.`);
  return time;
}

/** A letter that came while the owner was leaving must not wait for a reader that never comes. */
export function statusAfter(release: Release, background: boolean, letters: number): RunStatus {
  const unread = release.status === "waiting" && background && letters > release.lettersRead;
  return unread ? "pending" : release.status;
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
