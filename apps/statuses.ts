import type { RunStatus } from "../mod.ts";

export const STATUSES = [
  "pending",
  "running",
  "waiting",
  "completed",
  "failed",
  "cancelled",
] as const satisfies readonly RunStatus[];

export function hasEnded(status: string): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}
