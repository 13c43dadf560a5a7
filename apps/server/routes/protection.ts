import { ConfigurationError, type Labels } from "../../../mod.ts";
import { type Caller, userOf } from "../access/caller.ts";
import { forbidden } from "../access/rules.ts";
import { json, type Route, route } from "../route.ts";
import { AuditPage, AuditQuery, Erased, EraseRequest } from "../schemas/protection.ts";

export const PROTECTION_ROUTES: readonly Route[] = [
  route({
    id: "listAudit",
    method: "get",
    path: "/audit",
    summary: "List who approved, denied, edited, settled, forked, undid, exported or erased what",
    access: "operator",
    query: AuditQuery,
    reply: {
      description: "One page, newest first. A tenant's operator gets only that tenant.",
      json: AuditPage,
    },
    handle: async ({ host, caller, query: { user_id: user, run_id: runId, label, ...query } }) =>
      json(await host.troupe.audit({ ...query, user, runId, labels: withinTenant(caller, label) })),
  }),
  route({
    id: "erase",
    method: "post",
    path: "/erase",
    summary: "Remove all that is stored of a user or a tenant",
    access: "operator",
    body: EraseRequest,
    reply: { description: "It is gone.", json: Erased },
    async handle({ host: { generation }, caller, body: { user_id: user, labels, by } }) {
      // An empty body must not stand for the whole of the caller's tenant.
      if (!user && !labels?.tenant) throw new ConfigurationError("Give user_id, labels.tenant or both.");
      const whom = { user: user ?? undefined, labels: withinTenant(caller, labels as Labels | null) };
      // It may take long, and a reload must not close the team under it.
      generation.enter();
      const erasing = generation.troupe.erase({ ...whom, by: userOf(caller, by) });
      return json(await erasing.finally(() => generation.leave()));
    },
  }),
];

function withinTenant({ labels: { tenant } }: Caller, asked: Labels | null | undefined): Labels | undefined {
  if (tenant === undefined) return asked ?? undefined;
  if ((asked?.tenant ?? tenant) !== tenant) throw forbidden("You may do this only within your own tenant.");
  return { ...asked, tenant };
}
