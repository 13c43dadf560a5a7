import { z } from "zod";
import type { Identity, Labels, Limits, RunRecord, StartOptions, Troupe } from "../../../mod.ts";
import type { Audience } from "../../view/mod.ts";
import { Id } from "../schemas/common.ts";

/** Who a request is from. A user always has an id. */
export interface Caller {
  readonly userId: string | undefined;
  readonly labels: Labels;
  readonly canApprove: boolean;
  readonly operator: boolean;
}

/** Whoever holds the key, and everyone where nothing tells callers apart. */
export const OPERATOR: Caller = { userId: undefined, labels: {}, canApprove: true, operator: true };

/** The caller of a public route, who is not asked for a name. */
export const ANONYMOUS: Caller = { userId: undefined, labels: {}, canApprove: false, operator: false };

/** Checked, since a label that is undefined or a flag that is "false" would widen what the caller may do. */
const CheckedIdentity = z.object({
  userId: Id.optional(),
  labels: z.record(z.string(), Id).nullish(),
  canApprove: z.boolean().nullish(),
  operator: z.boolean().nullish(),
}).refine(({ userId, operator }) => operator || userId, { path: ["userId"], message: "Must be given" });

export function callerOf(identity: Identity): Caller {
  const { data, error } = CheckedIdentity.safeParse(identity);
  if (error) throw new TypeError(`authenticate returned a wrong identity.\n${z.prettifyError(error)}`);
  const { userId, labels, canApprove, operator } = data;
  return { userId, labels: labels ?? {}, canApprove: canApprove ?? false, operator: operator ?? false };
}

/** How much a caller sees of a run that they start. */
export function audienceOf({ operator, canApprove }: Caller): Audience {
  return operator ? "operator" : canApprove ? "approver" : "user";
}

/** Whose a run is. The label `tenant` is part of that: user 7 of one tenant is not user 7 of another, or of none. */
export type Owner = Pick<StartOptions, "user" | "labels">;

export function isOf({ user, labels }: Owner, run: Pick<RunRecord, "userId" | "labels">): boolean {
  return run.userId === (user ?? null) && run.labels?.tenant === labels?.tenant;
}

/** Whom a request acts for. Only an operator may name someone else. */
export function userOf(caller: Caller, named?: string | null): string | undefined {
  return caller.operator ? named ?? caller.userId : caller.userId;
}

/** Whose session a query means. An operator who names no tenant, and has none, means any that has the user. */
export function sessionOwnerOf(caller: Caller, query: { user_id?: string; tenant?: string }): Owner {
  const user = userOf(caller, query.user_id);
  if (!caller.operator) return { user, labels: caller.labels };
  const { tenant = caller.labels.tenant } = query;
  return { user, labels: tenant === undefined ? undefined : { tenant } };
}

/** Whether a query asks for what is someone else's, which only an operator may. */
export function namesAnother(caller: Caller, query: { user_id?: string; tenant?: string }): boolean {
  const { user_id: user = caller.userId, tenant = caller.labels.tenant } = query;
  return !caller.operator && (user !== caller.userId || tenant !== caller.labels.tenant);
}

/** What a client asks of a new run, beside its input. */
export interface Asked {
  readonly user?: string | null;
  readonly labels?: Labels | null;
  readonly maxSteps?: number | null;
}

/** The user, labels and limits of a run that this caller starts. Every route that starts one goes through it. */
export function startAs(
  caller: Caller,
  troupe: Troupe,
  { user, labels, maxSteps }: Asked = {},
): Owner & { limits?: Limits } {
  const { tenant } = caller.labels;
  const mostSteps = caller.operator ? Infinity : troupe.config.limits!.maxSteps!;
  return {
    user: userOf(caller, user),
    labels: caller.operator && labels ? { ...tenant && { tenant }, ...labels } : caller.labels,
    limits: maxSteps ? { maxSteps: Math.min(maxSteps, mostSteps) } : undefined,
  };
}
