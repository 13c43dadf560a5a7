// A lane is the pending runs of one tenant, or else of one user, at one priority. Lanes take turns. Their names
// sort by priority, as each starts with it in ten digits.

import type { NewRun } from "../../core/contracts/store.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { sha256 } from "../../core/util/digest.ts";

const ZERO = 2_000_000_000;
const DIGITS = 10;

export function laneOf(run: Pick<NewRun, "userId" | "labels" | "priority">): string {
  const tenant = tenantOf(run);
  const whose = JSON.stringify(tenant === null ? [null, run.userId] : [tenant]);
  return firstLaneAt(run.priority ?? 0) + sha256(whose, "hex").slice(0, 16);
}

/** No lane of this priority sorts before it. */
export function firstLaneAt(priority: number): string {
  return String(ZERO + priority);
}

export function priorityOf(lane: string): number {
  return Number(lane.slice(0, DIGITS)) - ZERO;
}

/** The lanes that wait for their turn, in order. All workers share them. */
export interface Turns {
  /** Puts each lane behind the others of its priority, unless it is waiting already. */
  add(lanes: readonly string[]): Promise<void>;
  /** Removes the first lanes, and gives them. */
  take(count: number): Promise<string[]>;
}
