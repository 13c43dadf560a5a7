import type { RunQuery, RunRecord, Store, Whose } from "../../core/contracts/store.ts";
import { ConfigurationError, StoreError } from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { Topic } from "../../core/engine/published.ts";
import type { Encryption } from "../../plugins/stores/encryption/mod.ts";
import type { Erased, EraseOptions } from "../api/protection.ts";
import { auditEntry } from "../commands/audit_entry.ts";
import { cancel } from "../commands/cancel.ts";
import { checkId } from "../driver/create_run.ts";
import type { Runner } from "../driver/runner.ts";
import { pseudonymOf } from "./audit.ts";

const PAGE = 200;
const CANCELS_AT_ONCE = 20;

/** Cancels the runs of a user or a tenant, and then has the plugins and the store remove what they keep of them. */
export async function erase(runner: Runner, options: EraseOptions, encryption?: Encryption): Promise<Erased> {
  const { store, team } = runner;
  const whose = whoseIn(options ?? {});
  const { userId } = whose;
  const tenant = whose.tenant === undefined ? await onlyTenant(store, userId!) : whose.tenant;
  const digest = await encryption?.digester();
  const pseudonym = (id: string): string => pseudonymOf(id, digest);

  const cancelled = await cancelAll(runner, whose);
  // A whole tenant's signals go with it.
  if (userId !== undefined) { for await (const run of runsOf(store, whose)) await forgetSignals(store, run); }
  for (const plugin of team.plugins) await plugin.onErase?.(whose);
  const by = userId !== undefined && options.by === userId ? pseudonym(userId) : options.by;
  const removed = await store.erase({
    ...whose,
    namespaces: await namespacesOf(runner, whose),
    audit: auditEntry("erased", by, {
      userId: userId && pseudonym(userId),
      labels: tenant ? { tenant } : {},
    }),
    pseudonym,
  });
  return { cancelled, ...removed };
}

function whoseIn({ user, labels: { tenant } = {} }: EraseOptions): Whose {
  if (user === undefined && !tenant) {
    throw new ConfigurationError("Say whom to erase: a user, the label tenant, or both.");
  }
  return {
    ...user !== undefined && { userId: checkId(user, "user id") },
    ...tenant !== undefined && { tenant: tenant === "" ? null : checkId(tenant, "tenant") },
  };
}

/** One user id in two tenants is two people, and so is one in a tenant and in none. */
async function onlyTenant(store: Store, userId: string): Promise<string | null> {
  const tenants = new Set((await store.usage({ by: "user", userId })).map(({ tenant = null }) => tenant));
  for await (const run of runsOf(store, { userId })) tenants.add(tenantOf(run));
  const { sessions } = await store.sessions.list({ userId, limit: Infinity });
  for (const { tenant } of sessions) tenants.add(tenant);
  if (tenants.size <= 1) return [...tenants][0] ?? null;
  const hint = tenants.has(null) ? ", or leave its value empty for the user who has no tenant" : "";
  throw new ConfigurationError(
    `Several tenants have a user "${userId}". Give the label tenant too${hint}. Nothing was erased.`,
  );
}

/** Parents go first, as the end of a child would set its parent going. */
async function cancelAll(runner: Runner, whose: Whose): Promise<number> {
  const unfinished = new Map<string, boolean>();
  for (const status of ["pending", "waiting", "running", "pending", "waiting"] as const) {
    // Some are asked for twice, as a run may move on between two lists.
    for await (const run of runsOf(runner.store, { ...whose, status })) {
      unfinished.set(run.id, run.parent?.started === true);
    }
  }
  for (const areChildren of [false, true]) {
    const ids = [...unfinished].filter(([, isChild]) => isChild === areChildren).map(([id]) => id);
    while (ids.length) await Promise.all(ids.splice(0, CANCELS_AT_ONCE).map((id) => stop(runner, id)));
  }
  return unfinished.size;
}

async function stop(runner: Runner, runId: string): Promise<void> {
  try {
    await cancel(runner, runId);
  } catch (error) {
    const run = await runner.store.get(runId);
    if (!(error instanceof StoreError) || (run && !hasEnded(run))) throw error;
  }
}

/** A published signal is kept for a week, and belongs to no user until one of their runs is given it. */
async function forgetSignals(store: Store, run: RunRecord): Promise<void> {
  for (const command of run.commands ? await store.commands(run.id, 0) : []) {
    if (command.type !== "signal" || command.key === undefined) continue;
    await new Topic(store, run, command.name, command.key).forget(command);
  }
}

/** An agent's memories go by its name, unless it gives them another. */
async function namespacesOf({ store, team }: Runner, whose: Whose): Promise<string[]> {
  const declared = team.agents.list().flatMap(({ name, memory }) => [name, Object(memory).namespace ?? name]);
  const used = await store.usage({ by: "name", ...whose });
  return [...new Set([...declared, ...used.map(({ key }) => key!)])];
}

async function* runsOf(store: Store, query: RunQuery): AsyncIterable<RunRecord> {
  let after: string | undefined;
  for (;;) {
    const page = await store.list({ ...query, after, limit: PAGE });
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)!.id;
  }
}
