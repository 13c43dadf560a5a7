import type { Labels, RunQuery, RunRecord, Troupe, UserFilter, Wait } from "../../../mod.ts";
import { exposes } from "../../view/exposed.ts";
import { type View, viewOf } from "../../view/mod.ts";
import { HttpError } from "../errors.ts";
import { reaches, requireName } from "../names.ts";
import type { Access, Visit } from "../route.ts";
import { type Caller, isOf, namesAnother } from "./caller.ts";

/** What a request is about. */
export interface Target {
  /** The path's `{id}`, or else its `{name}`. */
  readonly id: string;
  /** Whom its query names. */
  readonly query?: { readonly user_id?: string; readonly tenant?: string };
}

type Run = Pick<RunRecord, "name" | "userId" | "labels">;

type Rule = (visit: Visit, target: Target) => boolean | Promise<boolean>;

const RULES: Readonly<Record<Access, Rule>> = {
  "public": () => true,
  "user": () => true,
  "operator": () => false,
  "agent:operator": (visit, { id }) => requireName(visit, id, "agent").then(() => false),
  "workflow:operator": (visit, { id }) => requireName(visit, id, "workflow").then(() => false),
  "run:reader": (visit, { id }) => readableRun(visit, id).then(() => true),
  "run:owner": async (visit, { id }) => await isOwn(visit, await readableRun(visit, id)),
  "run:operator": (visit, { id }) => readableRun(visit, id).then(() => false),
  "session:owner": (visit, target) => requireOwnSession(visit, target).then(() => true),
  "session:operator": (visit, target) => requireOwnSession(visit, target).then(() => false),
};

/** Refuses a caller whom the rule does not let through. */
export async function authorize(access: Access, visit: Visit, target: Target): Promise<void> {
  if (visit.caller.operator || await RULES[access](visit, target)) return;
  throw forbidden(
    access === "run:owner"
      ? "Only the run's user or an operator may do this."
      : "Only an operator may do this.",
  );
}

/** Refuses an answer that is not this caller's to give. Every route that answers a wait goes through it. */
export async function authorizeAnswer(visit: Visit, runId: string, waitId: string): Promise<void> {
  const { host, caller } = visit;
  if (caller.operator) return;
  const run = await readableRun(visit, runId);
  const kind = await kindOfWait(host.troupe, runId, waitId);
  if (kind === "question" ? await isOwn(visit, run) : kind === "approval" && approves(caller, run)) return;
  const who = kind === "question" ? "the run's user" : kind === "approval" ? "an approver" : "an operator";
  throw forbidden(`Only ${who} may answer this wait.`);
}

/** Whether a run may be in a caller's list. */
export async function mayRead({ host, caller }: Visit, run: Run): Promise<boolean> {
  return caller.operator || approves(caller, run) ||
    owns(caller, run) && await exposes(host.troupe, run.name, caller.labels);
}

/** What a caller sees of a run that they may read. */
export function viewOfRun({ host, caller }: Visit, run: Run): View {
  return viewOf(host.troupe, caller.operator ? "operator" : approves(caller, run) ? "approver" : "user");
}

/** Narrows a list's filters toward the runs that the caller may read. Undefined means that none of those can match. */
export function readableBy(
  caller: Caller,
  asked: UserFilter & Pick<RunQuery, "labels">,
): UserFilter & Pick<RunQuery, "labels" | "tenant"> | undefined {
  if (caller.operator) return asked;
  const own = { ...asked, user: caller.userId, tenant: caller.labels.tenant ?? null };
  if (asked.user === caller.userId) return own;
  if (!approvesByLabels(caller)) return asked.user === undefined ? own : undefined;
  const labels = { ...asked.labels, ...caller.labels };
  return hasAll(labels, asked.labels) ? { ...asked, labels } : undefined;
}

export function forbidden(detail: string): HttpError {
  return new HttpError(403, "forbidden", detail);
}

/** Another's run and one that does not exist get the same refusal. */
async function readableRun(visit: Visit, runId: string): Promise<RunRecord> {
  const run = await visit.host.troupe.store.get(runId);
  if (run && (approves(visit.caller, run) || await isOwn(visit, run))) return run;
  throw new HttpError(404, "not_found", `There is no run "${runId}".`);
}

async function requireOwnSession({ host, caller }: Visit, { id, query = {} }: Target): Promise<void> {
  const key = { id, userId: caller.userId!, tenant: caller.labels.tenant ?? null };
  if (!namesAnother(caller, query) && await host.troupe.store.sessions.get(key)) return;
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

/** An operator may run a hidden agent in a user's name, and that run is not the user's to read or carry on. */
async function isOwn(visit: Visit, run: Run): Promise<boolean> {
  return owns(visit.caller, run) && await reaches(visit, run.name);
}

function owns({ userId: user, labels }: Caller, run: Run): boolean {
  return isOf({ user, labels }, run);
}

function approves(user: Caller, run: Run): boolean {
  return approvesByLabels(user) ? hasAll(run.labels, user.labels) : user.canApprove && owns(user, run);
}

function approvesByLabels({ canApprove, labels }: Caller): boolean {
  return canApprove && Object.keys(labels).length > 0;
}

function hasAll(labels: Labels = {}, wanted: Labels = {}): boolean {
  return Object.entries(wanted).every(([key, value]) => labels[key] === value);
}
