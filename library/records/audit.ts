import type { AuditEntry, Store } from "../../core/contracts/store.ts";
import { sha256 } from "../../core/util/digest.ts";
import { DEFAULT_PAGE } from "../../plugins/stores/rules.ts";
import type { Encryption } from "../../plugins/stores/encryption/mod.ts";
import type { AuditFilters, AuditPage } from "../api/protection.ts";
import { isoTime } from "../api/run_query.ts";

const PSEUDONYM = /^erased:[\w-]{22}$/;

export async function audit(
  store: Store,
  filters: AuditFilters,
  encryption?: Encryption,
): Promise<AuditPage> {
  const { user, by, status, since, until, limit = DEFAULT_PAGE, ...rest } = filters;
  const keyed = await encryption?.keyring.digester();
  // They may have been erased, before or since the store was encrypted.
  const namesOf = (id: string | undefined): string[] | undefined =>
    id === undefined ? undefined : [id, pseudonymOf(id), pseudonymOf(id, keyed)];
  const query = {
    ...rest,
    userIds: namesOf(user),
    by: namesOf(by),
    since: isoTime(since),
    until: isoTime(until),
  };

  async function hasStatus({ runId, time }: AuditEntry): Promise<boolean> {
    if (status === undefined) return true;
    const run = runId === null ? undefined : await store.get(runId);
    return run?.status === status && run.createdAt <= time;
  }

  const found: AuditEntry[] = [];
  for (let { after } = filters; found.length <= limit;) {
    const page = await store.audit.list({ ...query, after, limit: limit + 1 });
    for (const entry of page) if (await hasStatus(entry)) found.push(entry);
    if (page.length <= limit) break;
    after = page.at(-1)!.id;
  }
  const entries = found.slice(0, limit);
  return { entries, next: found.length > limit ? entries.at(-1)?.id ?? null : null };
}

/** What stands for an erased user. */
export function pseudonymOf(userId: string, digest = plainDigest): string {
  return PSEUDONYM.test(userId) ? userId : `erased:${digest(`user ${userId}`).slice(0, 22)}`;
}

function plainDigest(text: string): string {
  return sha256(text, "base64url");
}
