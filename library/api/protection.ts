import type { AuditEntry, AuditQuery, Removed } from "../../core/contracts/store.ts";
import type { RunStatus } from "../../core/data/result.ts";

/** Says who does something that the audit records. */
export interface Signed {
  /** Their name or id. */
  readonly by?: string;
}

/** Whom to erase: a user, a whole tenant, or a user in a tenant. */
export interface EraseOptions extends Signed {
  /** The user. Where several tenants have this id, `labels` must say which. */
  readonly user?: string;
  /** The tenant. With `user`, an empty name stands for no tenant. */
  readonly labels?: { readonly tenant?: string };
}

/** What an erasure has done. */
export interface Erased extends Removed {
  /** How many of the runs had not ended, and were cancelled first. */
  readonly cancelled: number;
}

/** Which entries of the audit to list. */
export interface AuditFilters extends Omit<AuditQuery, "userIds" | "by"> {
  /** Only those about this user's runs, even once the user is erased. */
  readonly user?: string;
  /** Only what this person did. */
  readonly by?: string;
  /** Only those whose run is still there, and has this status now. */
  readonly status?: RunStatus;
}

/** Some of the audit, newest first. */
export interface AuditPage {
  /** The entries. */
  readonly entries: AuditEntry[];
  /** The `after` that gives the next page, or null on the last. */
  readonly next: string | null;
}
