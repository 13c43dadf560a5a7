import { z } from "zod";
import type { Identity, Labels, Limits, StartOptions, Troupe } from "../../../mod.ts";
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

/** Whom a request acts for. Only an operator may name someone else. */
export function userOf(caller: Caller, named?: string | null): string | undefined {
  return caller.operator ? named ?? caller.userId : caller.userId;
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
): Pick<StartOptions, "user" | "labels"> & { limits?: Limits } {
  const mostSteps = caller.operator ? Infinity : troupe.config.limits!.maxSteps!;
  return {
    user: userOf(caller, user),
    labels: caller.operator ? labels ?? caller.labels : caller.labels,
    limits: maxSteps ? { maxSteps: Math.min(maxSteps, mostSteps) } : undefined,
  };
}
