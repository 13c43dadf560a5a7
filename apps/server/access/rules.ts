import type { Labels, RunQuery, RunRecord, Troupe, UserFilter, Wait } from "../../../mod.ts";
import { exposes } from "../../view/exposed.ts";
import { type View, viewOf } from "../../view/mod.ts";
import { type Answerer, answererOf, isOpenToUser } from "../../waits.ts";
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

type Run = Pick<RunRecord, "name" | "userId" | "labels" | "parent" | "createdAt">;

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

const ANSWERERS: Readonly<Record<Answerer, string>> = {
  user: "the run's user",
  approver: "an approver",
  operator: "an operator",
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
export async function authorizeAnswer(
  visit: Visit,
  runId: string,
  { id: waitId, value, arguments: args }: {
    readonly id: string;
    readonly value?: unknown;
    readonly arguments?: unknown;
  },
): Promise<void> {
  const { host, caller } = visit;
  if (caller.operator) return;
  const run = await readableRun(visit, runId);
  const wait = await findWait(host.troupe, runId, waitId);
  // A user could not have asked for a call's result, nor for its arguments where code may have chosen those.
  const isTooMuch = value !== undefined || (args !== undefined && !wait.flow);
  const asked = wait.of === "user" && isTooMuch ? { kind: wait.kind } : wait;
  if ((await answerableBy(visit, run))(asked)) return;
  const who = ANSWERERS[answererOf(wait) ?? "operator"];
  throw forbidden(
    `Only ${who}${wait.of === "approver" ? " who is not the run's user" : ""} may answer this wait.`,
  );
}

/** Which of a run's waits a caller may answer. */
export async function answerableBy(
  visit: Visit,
  run: Run,
): Promise<(wait: Pick<Wait, "kind" | "of">) => boolean> {
  const { caller } = visit;
  const isUser = await isOwn(visit, run);
  return (wait) => {
    const answerer = answererOf(wait);
    const roles: Record<Answerer, boolean> = {
      user: isUser,
      // A question is put to an approver so that a second person decides.
      approver: approves(caller, run) && !(wait.of === "approver" && owns(caller, run)),
      operator: false,
    };
    return answerer !== undefined && (caller.operator || roles[answerer] || (isUser && isOpenToUser(wait)));
  };
}

/** Whether a run may be in a caller's list. */
export async function mayRead({ host, caller }: Visit, run: Run): Promise<boolean> {
  return caller.operator || approves(caller, run) ||
    owns(caller, run) &&
      await holdsUpward(host.troupe, run, (name) => exposes(host.troupe, name, caller.labels));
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
async function findWait(
  { runs }: Troupe,
  runId: string,
  waitId: string,
): Promise<Pick<Wait, "kind" | "of" | "flow">> {
  const open = (await runs.get(runId)).waiting.find(({ id }) => id === waitId);
  if (open) return open;
  for await (const event of runs.events(runId)) {
    if (event.type === "approval.requested" && event.id === waitId) return event;
  }
  throw new HttpError(404, "not_found", `The run "${runId}" has no wait "${waitId}".`);
}

/** An operator may run a hidden agent in a user's name, and that run is not the user's to read or carry on. */
async function isOwn(visit: Visit, run: Run): Promise<boolean> {
  return owns(visit.caller, run) && await holdsUpward(visit.host.troupe, run, (name) => reaches(visit, name));
}

/** A child run is part of its parent's work, so it is hidden where any run above it is hidden, or is gone. */
async function holdsUpward(
  troupe: Troupe,
  run: Run,
  test: (name: string) => Promise<boolean>,
): Promise<boolean> {
  if (!await test(run.name)) return false;
  if (!run.parent?.started) return true;
  const parent = await troupe.store.get(run.parent.runId);
  // Its id may have been used again, by a later run.
  return parent !== undefined && parent.createdAt <= run.createdAt && await holdsUpward(troupe, parent, test);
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
