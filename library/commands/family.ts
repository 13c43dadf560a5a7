import type { Command } from "../../core/contracts/command.ts";
import type { Step } from "../../core/contracts/step.ts";
import type { RunRecord } from "../../core/contracts/store.ts";
import {
  ConfigurationError,
  errorFrom,
  isConflict,
  messageOf,
  NotDoneError,
  StoreError,
} from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import type { Budget } from "../../core/engine/budget.ts";
import { WaitRequired } from "../../core/engine/children.ts";
import type { Execution } from "../../core/engine/execution.ts";
import type { ChildInput } from "../../core/engine/scope.ts";
import { endOfChild } from "../../core/engine/wait_kinds.ts";
import type { Parentage } from "../../core/journal/entries.ts";
import { Projection } from "../../core/journal/projection.ts";
import type { Limits } from "../../core/team/rules.ts";
import { definedLimits } from "../driver/create_run.ts";
import type { Submission } from "../driver/drive.ts";
import type { ExecuteOptions } from "../driver/executions.ts";
import type { Client } from "../driver/handle.ts";
import type { Claim, Relatives } from "../driver/leased_run.ts";
import type { Runner } from "../driver/runner.ts";
import { TELL_PARENT } from "../driver/timers.ts";
import { cancel } from "./cancel.ts";
import { subscribe } from "./publish.ts";
import { resume } from "./resume.ts";
import { start } from "./start.ts";
import { direct, type Sender } from "./submit.ts";
import { tell, UNHEARD } from "./tell.ts";
import { undo } from "./undo.ts";

/** What a run does with its children and its parent. A child in the foreground is worked by its parent's process. */
export class Family implements Relatives {
  readonly #runner: Runner;
  readonly #run: Execution;
  readonly #background: boolean;
  readonly #priority: number | undefined;
  readonly #budget: Budget | undefined;
  readonly #working = new Set<Promise<unknown>>();
  /** The children that are on their way to the store, by id. A cancel or an undo must not miss them. */
  readonly #starting = new Map<string, Promise<unknown>>();

  constructor(runner: Runner, { execution, background, priority }: Claim, budget: Budget | undefined) {
    this.#budget = budget;
    this.#runner = runner;
    this.#run = execution;
    this.#background = background;
    this.#priority = priority;
  }

  get isAtWork(): boolean {
    return this.#working.size > 0;
  }

  async start(
    id: string,
    step: Step,
    input: ChildInput,
    parent: Parentage,
  ): Promise<void> {
    const { userId, subject: { labels }, input: { model }, journal } = this.#run;
    const request = {
      ...input,
      user: userId ?? undefined,
      labels,
      priority: this.#priority,
      limits: journal.projection.limits,
      model,
      parent,
    };
    const options = this.#options;
    const send = (client?: Client): Promise<Submission> =>
      start(this.#runner, id, step, { ...request, ...options }, client);
    const sending = this.#background ? send() : this.#work(id, ({ client }) => send(client));
    this.#starting.set(id, Promise.allSettled([sending]));
    await sending.catch((error) => {
      if (!isConflict(error)) {
        throw error instanceof ConfigurationError ? new NotDoneError(error.message) : error;
      }
    });
    await this.#followCancel(id);
  }

  async resume(id: string): Promise<void> {
    const record = await this.#child(id);
    if (!record || record.status === "completed") return;
    const { tokens, costUsd } = this.#run.limits;
    await this.#resume(record, { tokens, costUsd });
  }

  async cancel(id: string): Promise<void> {
    if (!await this.#child(id)) return;
    const ended = await cancel(this.#runner, id, { harness: this.#run.harness }).catch((error) => {
      if (!(error instanceof StoreError) || error.code === "store_failed") throw error;
    });
    if (ended?.error && ended.status !== "cancelled") throw errorFrom(ended.error);
  }

  async undo(id: string): Promise<void> {
    const child = await this.#child(id);
    if (!child) return;
    const isBeingUndone = new Projection(id, await this.#runner.store.entries(id)).beforeUndo;
    if (!isBeingUndone) await this.cancel(id);
    const undoing = direct(this.#runner, id, this.#options, (sender) => undo(this.#runner, id, sender));
    const { status, error } = await undoing.result.catch((cause) =>
      Promise.reject(new NotDoneError(messageOf(cause), { cause }))
    );
    if (status === "waiting") throw new WaitRequired({ kind: "child", tool: child.name, childId: id });
    const { undosLeft } = new Projection(id, await this.#runner.store.entries(id));
    // Its last write may have been lost.
    if (undosLeft === 0 && hasEnded(await this.#runner.find(id))) return;
    throw new NotDoneError(`The child run ${id} is not undone. ${error?.message}`);
  }

  async tell(id: string, command: Command): Promise<void> {
    await tell(this.#runner, id, command, !this.#background);
  }

  /** Finds out what has become of the children while no process had the run, and takes over those that nobody will. */
  async takeUp(): Promise<void> {
    const { id: runId, subject, journal: { projection } } = this.#run;
    const stopped = projection.result?.status === "cancelled" ? projection.cancelledChildren : [];
    for (const id of projection.children.keys()) {
      const record = await this.#child(id);
      if (!record) continue;
      if (record.status === "cancelled" && stopped.includes(id)) await this.#resume(record);
      else if (hasEnded(record)) await tellParent(this.#runner, record, false);
      else if (!record.background && !this.#runner.leases.get(id)) this.#track(this.#resume(record));
    }
    // A fork has waits that its source signed up for.
    if (!projection.result) await subscribe(this.#runner, runId, subject, projection.openWaits());
  }

  async cancelChildren(): Promise<string[]> {
    const children = await Promise.all(
      Array.from(this.#run.journal.projection.children.keys(), (id) => this.#child(id)),
    );
    const ids = children.flatMap((child) => child && !hasEnded(child) ? [child.id] : []);
    await Promise.all(ids.map((id) => this.cancel(id)));
    return ids;
  }

  async tellParent(): Promise<void> {
    await tellParent(this.#runner, await this.#runner.find(this.#run.id), !this.#background);
    await this.#runner.store.timers.set({ runId: this.#run.id, name: TELL_PARENT }, null);
  }

  /** A process that stood still may set a child going after another has cancelled the parent. */
  async #followCancel(id: string): Promise<void> {
    if ((await this.#runner.store.get(this.#run.id))?.status === "cancelled") await this.cancel(id);
  }

  /** A fork knows of its source's children, and must leave them alone. */
  async #child(id: string): Promise<RunRecord | undefined> {
    await this.#starting.get(id);
    const record = await this.#runner.store.get(id);
    return record?.parent?.runId === this.#run.id ? record : undefined;
  }

  /** A test's children are tests too. */
  get #options(): ExecuteOptions {
    const { harness, input, model } = this.#run;
    return { ...UNHEARD, budget: this.#budget, ...harness && { harness }, ...input.ownKey && { model } };
  }

  async #resume({ id, background }: RunRecord, limits?: Limits): Promise<void> {
    const send = (sender: Sender): Promise<Submission> =>
      resume(
        this.#runner,
        id,
        { ...sender, options: { ...sender.options, limits: definedLimits(limits) } },
        true,
      );
    await (background ? send({ options: {} }) : this.#work(id, send));
    await this.#followCancel(id);
  }

  /** Resolves once the store has taken the command. The run goes on beside its parent. */
  #work(id: string, send: (sender: Sender & { client: Client }) => Promise<Submission>): Promise<void> {
    const handle = direct(this.#runner, id, this.#options, send);
    this.#track(handle.result);
    return handle.accepted;
  }

  #track(work: Promise<unknown>): void {
    const done: Promise<unknown> = work.catch(() => {}).then(() => this.#working.delete(done));
    this.#working.add(done);
  }
}

/** Each end of a child is a signal of its own, as a child that is resumed ends again. */
export async function tellParent(
  runner: Runner,
  { id, parent, version }: RunRecord,
  drives: boolean,
): Promise<void> {
  const signal = {
    type: "signal",
    id: `child:${version}:${id}`,
    name: endOfChild(id),
    payload: null,
    sentAt: Date.now(),
  } as const;
  if (parent) await tell(runner, parent.runId, signal, drives);
}
