import type { AuditAction } from "../mod.ts";

/** What an entry of the audit can say was done. */
export const AUDIT_ACTIONS = [
  "approved",
  "denied",
  "edited",
  "settled",
  "answered",
  "forked",
  "undid",
  "exported",
  "erased",
] as const satisfies readonly AuditAction[];
