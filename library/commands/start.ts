import type { Step } from "../../core/contracts/step.ts";
import type { Lease, NewRun, RunRecord } from "../../core/contracts/store.ts";
import { conflict, isConflict, StoreError } from "../../core/data/errors.ts";
import { partsOf, textOf } from "../../core/data/message.ts";
import { hasEnded, type Wait } from "../../core/data/result.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { hasExpired, isForAPerson } from "../../core/engine/wait_kinds.ts";
import type { Recorded } from "../../core/journal/entries.ts";
import { toEvent } from "../../core/journal/event_view.ts";
import { Projection } from "../../core/journal/projection.ts";
import type { RunRequest } from "../api/options.ts";
import { inputOf, type StoredRun } from "../driver/create_run.ts";
import { outlastOwner, type Submission } from "../driver/drive.ts";
import type { ExecuteOptions } from "../driver/executions.ts";
import { type Client, UNWATCHED } from "../driver/handle.ts";
import type { Runner } from "../driver/runner.ts";
import { isOwned } from "../driver/status.ts";
import { answer } from "./answer.ts";
import { cancelAt } from "./cancel.ts";
import { type Sender, submit } from "./submit.ts";

/** The most runs of one user to search for the one that holds a session. */
const MOST_SEARCHED = 10_000;

/** Starts a run. In a session that another run holds, its message may go to that one instead. */
export async function start(
  runner: Runner,
  runId: string,
  step: Step,
  request: RunRequest,
  client?: Client,
): Promise<Submission> {
  const { deps, secrets, ...stored } = await runner.draft(runId, step, request, client !== undefined);
  if (request.replaces !== undefined) await requireTurn(runner, stored.run, request.replaces);
  for (;;) {
    try {
      const options = { ...request, step, deps, secrets, embedding: client?.embedding };
      return await add(runner, stored, { options, client });
    } catch (error) {
      if (!isConflict(error)) throw error;
      const joined = await joinSession(runner, stored, request, client).catch(async (refusal) => {
        // The same message may have got in from another process meanwhile.
        if (isConflict(refusal) && await runner.store.get(runId)) return undefined;
        throw refusal;
      });
      if (joined === "free") continue;
      if (joined) return joined;
      const { id = runId } = await runner.store.get(runId) ?? {};
      if (id === runId) throw error;
      return { runId: id };
    }
  }
}

/** A run that is in the store already has replaced the turn itself. */
async function requireTurn({ store }: Runner, run: NewRun, runId: string): Promise<void> {
  const { sessionId: id, userId } = run;
  const transcript = id === null
    ? []
    : await store.sessions.transcript({ id, userId, tenant: tenantOf(run) });
  if (transcript.some((message) => message.id === runId) || await store.get(run.id)) return;
  throw new StoreError(`The run "${runId}" has no turn in this session to replace.`, { code: "not_found" });
}

/** Adds a run to the store: claimed by this process, or for the workers. */
export async function add(
  runner: Runner,
  stored: StoredRun,
  { options, client }: Sender,
): Promise<Submission> {
  const { store, executions, events } = runner;
  const { run, entries } = stored;
  const replayed = entries.length > 1 || options.harness
    ? await executions.replayToHead(stored, options)
    : undefined;
  let lease: Lease | undefined;
  try {
    if (client) lease = await runner.create(stored);
    else await store.create(run, entries, undefined, stored.audit);
  } finally {
    if (!lease) replayed?.discard();
  }
  // A new run and a fork both have their start as their last entry.
  const isNew = !options.harness && (entries.length === 1 || run.parent !== undefined);
  if (isNew) events.publish(toEvent(run.id, entries.at(-1)!)!, client ?? UNWATCHED);
  if (!lease) return { runId: run.id };
  const execution = replayed ?? executions.create(stored, options);
  const claim = { lease, execution, background: false, priority: run.priority };
  return { runId: run.id, claim: { ...claim, isNew: !replayed || (isNew && !execution.hasResumption) } };
}

/** Gives the message to the run that holds its session, or frees the session of a run that would lock it for good. */
async function joinSession(
  runner: Runner,
  stored: StoredRun,
  request: RunRequest,
  client: Client | undefined,
): Promise<Submission | "free" | undefined> {
  const holder = stored.run.sessionId !== null && !await runner.store.get(stored.run.id) &&
    await holderOf(runner, stored.run);
  if (!holder) return undefined;
  if (holder.status === "running") {
    // Workers take over a run in the background, and nobody does one whose process has died.
    const record = holder.background
      ? holder
      : await outlastOwner(runner, holder, client ?? UNWATCHED).catch(() => holder);
    if (record.version !== holder.version) return "free";
    if (record === holder && (holder.background || isOwned(holder))) return undefined;
    await cancelAt(runner, record);
    return "free";
  }
  if (holder.status !== "waiting" || request.oneReply || request.summaryOnly) return undefined;
  const waits = holder.result!.waiting.filter(isForAPerson);
  const isReplaced = request.replaces !== undefined;
  const isForPage = await forClientTools(runner, holder);
  const question =
    waits.find((wait) => wait.kind === "question" && wait.of !== "approver" && !isForPage(wait)) ??
      (waits.every((wait) => hasExpired(wait)) ? waits[0] : undefined);
  if (question && !isReplaced) {
    return await deliver(
      runner,
      holder,
      question,
      stored,
      { options: carried(request), client },
      request.runId,
    );
  }
  const isLeftBehind = waits.length > 0 &&
    waits.every((wait) => wait.kind === "in_doubt" || wait.of === "user" || isForPage(wait));
  if (!isLeftBehind && !isReplaced) return undefined;
  // An operator who is undoing the run has the last word on it.
  if (new Projection(holder.id, await runner.store.entries(holder.id)).beforeUndo) return undefined;
  // Neither a doubt nor a call that its user passes over may lock a chat. A doubt follows the session.
  await cancelAt(runner, holder);
  return "free";
}

/** Tells which of a run's waits are for the result of a client's tool, which a user's message is not. */
async function forClientTools({ store }: Runner, { id }: RunRecord): Promise<(wait: Wait) => boolean> {
  const [started] = await store.entries(id, 0, 1) as Recorded[];
  const names = started?.type === "run.started" && started.data.clientTools || [];
  return ({ kind, tool }) => kind === "question" && names.includes(tool);
}

/** The message answers the question. Where that has expired, the agent hears so, and then reads the message. */
function deliver(
  runner: Runner,
  holder: RunRecord,
  question: Wait,
  stored: StoredRun,
  sender: Sender,
  alias: string | undefined,
): Promise<Submission> {
  const { message: content, variables } = inputOf(stored);
  const attachments = partsOf(content).filter(({ type }) => type !== "text");
  const enclosures = {
    ...attachments.length > 0 && { attachments },
    ...Object.keys(variables).length > 0 && { variables },
  };
  const message = textOf(content);
  if (!hasExpired(question)) {
    return answer(runner, holder.id, { id: question.id, value: message }, sender, { ...enclosures, alias });
  }
  return submit(runner, holder, {
    alias,
    admits(record): true {
      if (!hasEnded(record)) return true;
      throw conflict(`The run "${holder.id}" is ${record.status}. Send the message again.`);
    },
    commandFor: () => ({ type: "message", id: stored.run.id, message, ...enclosures }),
  }, sender);
}

function carried({ model, tools, limits, budget }: RunRequest): ExecuteOptions {
  return { model, tools, limits, budget };
}

/** A session knows of a run only once that has paused or ended. */
async function holderOf({ store }: Runner, run: NewRun): Promise<RunRecord | undefined> {
  const { sessionId, userId } = run;
  const { lastRunId } = await store.sessions.get({ id: sessionId!, userId, tenant: tenantOf(run) }) ?? {};
  const last = lastRunId === undefined ? undefined : await store.get(lastRunId);
  if (last && !hasEnded(last)) return last;
  for (const status of ["running", "waiting"] as const) {
    const runs = await store.list({ status, userId, limit: MOST_SEARCHED });
    const holder = runs.find((each) => each.sessionId === sessionId && tenantOf(each) === tenantOf(run));
    if (holder) return holder;
  }
}
