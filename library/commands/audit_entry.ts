import type { AuditAction, AuditEntry, NewRun } from "../../core/contracts/store.ts";
import { now } from "../../core/util/time.ts";

/** What the audit keeps of something that was done to a run. */
export function auditEntry(
  action: AuditAction,
  by: string | undefined,
  run: Partial<NewRun>,
  tool: string | null = null,
): AuditEntry {
  const { id: runId = null, name = null, userId = null, labels = {} } = run;
  return {
    id: crypto.randomUUID(),
    time: now(),
    action,
    by: by ? String(by) : null,
    runId,
    tool,
    name,
    userId,
    labels,
  };
}
