import type { Labels, RunQuery, RunRecord, Troupe, UserFilter, Wait } from "../../../mod.ts";
import { HttpError } from "../errors.ts";
import type { Caller } from "./caller.ts";

/**
 * Who may use a route. An operator may use all of them. The last five are about the run or the session that is the
 * path's `{id}`, and give 404 to a caller who may not know of it.
 */
export type Access =
  /** No key or login is asked for. */
  | "public"
  /** Anyone who gets in. The route itself keeps to what is theirs. */
  | "user"
  | "operator"
  /** The run's user, and those who approve for its labels. */
  | "run:reader"
  | "run:owner"
  | "run:operator"
  | "session:owner"
  | "session:operator";

/** What a request is about. */
export interface Target {
  readonly id: string;
  /** The user that its query names. */
  readonly userId?: string;
}

type Rule = (user: Caller, troupe: Troupe, target: Target) => boolean | Promise<boolean>;

const RULES: Readonly<Record<Access, Rule>> = {
  "public": () => true,
  "user": () => true,
  "operator": () => false,
  "run:reader": (user, troupe, { id }) => readableRun(user, troupe, id).then(() => true),
  "run:owner": async (user, troupe, { id }) => owns(user, await readableRun(user, troupe, id)),
  "run:operator": (user, troupe, { id }) => readableRun(user, troupe, id).then(() => false),
  "session:owner": (user, troupe, target) => requireOwnSession(user, troupe, target).then(() => true),
  "session:operator": (user, troupe, target) => requireOwnSession(user, troupe, target).then(() => false),
};

/** Refuses a caller whom the rule does not let through. */
export async function authorize(
  access: Access,
  caller: Caller,
  troupe: Troupe,
  target: Target,
): Promise<void> {
  if (caller.operator || await RULES[access](caller, troupe, target)) return;
  throw forbidden(
    access === "run:owner"
      ? "Only the run's user or an operator may do this."
      : "Only an operator may do this.",
  );
}

/** Refuses an answer that is not this caller's to give. Every route that answers a wait goes through it. */
export async function authorizeAnswer(
  caller: Caller,
  troupe: Troupe,
  runId: string,
  waitId: string,
): Promise<void> {
  if (caller.operator) return;
  const run = await readableRun(caller, troupe, runId);
  const kind = await kindOfWait(troupe, runId, waitId);
  if (kind === "question" ? owns(caller, run) : kind === "approval" && approves(caller, run)) return;
  const who = kind === "question" ? "the run's user" : kind === "approval" ? "an approver" : "an operator";
  throw forbidden(`Only ${who} may answer this wait.`);
}

/** Narrows a list's filters to the runs that the caller may read. Undefined means that none of those can match. */
export function readableBy(
  caller: Caller,
  asked: UserFilter & Pick<RunQuery, "labels">,
): UserFilter & Pick<RunQuery, "labels"> | undefined {
  if (caller.operator || asked.user === caller.userId) return asked;
  if (!approvesByLabels(caller)) {
    return asked.user === undefined ? { ...asked, user: caller.userId } : undefined;
  }
  const labels = { ...asked.labels, ...caller.labels };
  return hasAll(labels, asked.labels) ? { ...asked, labels } : undefined;
}

export function forbidden(detail: string): HttpError {
  return new HttpError(403, "forbidden", detail);
}

/** Another's run and one that does not exist get the same refusal. */
async function readableRun(user: Caller, { store }: Troupe, runId: string): Promise<RunRecord> {
  const run = await store.get(runId);
  if (run && (owns(user, run) || approves(user, run))) return run;
  throw new HttpError(404, "not_found", `There is no run "${runId}".`);
}

async function requireOwnSession(user: Caller, { store }: Troupe, { id, userId }: Target): Promise<void> {
  const isOwn = userId === undefined || userId === user.userId;
  if (isOwn && await store.session({ id, userId: user.userId!, tenant: user.labels.tenant ?? null })) return;
  throw new HttpError(404, "not_found", `There is no session "${id}" for this user.`);
}

/** A wait that has been answered is found too, so that a second answer is told of the first. */
async function kindOfWait({ runs }: Troupe, runId: string, waitId: string): Promise<Wait["kind"]> {
  const open = (await runs.get(runId)).waiting.find(({ id }) => id === waitId);
  if (open) return open.kind;
  for await (const event of runs.events(runId)) {
    if (event.type === "approval.requested" && event.id === waitId) return event.kind;
  }
  throw new HttpError(404, "not_found", `The run "${runId}" has no wait "${waitId}".`);
}

function owns(user: Caller, run: RunRecord): boolean {
  return run.userId === user.userId;
}

function approves(user: Caller, run: RunRecord): boolean {
  return approvesByLabels(user) ? hasAll(run.labels, user.labels) : user.canApprove && owns(user, run);
}

function approvesByLabels({ canApprove, labels }: Caller): boolean {
  return canApprove && Object.keys(labels).length > 0;
}

function hasAll(labels: Labels = {}, wanted: Labels = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => labels[key] === value);
}
