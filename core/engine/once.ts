// The store says only which action holds a `once` key. What became of that action is in its run's journal, so no
// crash can make the two disagree.

import { isDeepStrictEqual } from "node:util";
import type { RunRecord } from "../contracts/store.ts";
import { tenantOf } from "../data/tenant.ts";
import { type ActionRecord, isUnsettled } from "../journal/actions.ts";
import type { ActionName, Recorded } from "../journal/entries.ts";
import { Projection } from "../journal/projection.ts";
import { secureDigest } from "../util/digest.ts";
import { now, sleep } from "../util/time.ts";
import type { Work } from "./action.ts";
import type { Abort } from "./request.ts";
import type { RunContext, Scope } from "./scope.ts";
import { SharedValue } from "./shared_value.ts";

/** An action in some run. */
interface Party {
  readonly runId: string;
  readonly key: string;
}

/** Who holds a key. It has digests alone, as it outlives the run and its user. */
export interface Holding extends Party {
  /** When that run was made, which tells it from a later one with its id. */
  readonly createdAt: string;
  /** The length of its journal when it took the key. */
  readonly seq: number;
  readonly input: string;
  readonly user: string;
  readonly idempotencyKey: string;
  readonly startedAt: string;
  /** The action whose entry has the result. */
  readonly doneIn?: Party;
  /** The actions that wait in doubt about it. */
  readonly waiting: readonly Party[];
}

/** What an action finds under its key. With nothing, it is free to take it. */
export type Meeting =
  /** `result` is missing where it is another user's, or its run is gone. `key` is set where this run did it. */
  | { readonly is: "done"; readonly result?: unknown; readonly key?: string }
  | { readonly is: "doubt"; readonly attempt: ActionRecord };

/** Who answers a doubt that was settled elsewhere. Its yes only wakes the action, and is no person's consent. */
export const ANOTHER_RUN = "another run";

const POLL_MS = 100;

/** One action's dealings with its `once` key. */
export class OnceKey {
  readonly #scope: Scope;
  readonly #action: ActionName;
  readonly #value: SharedValue<Holding>;
  readonly #mine: Pick<Holding, "input" | "user">;
  readonly #journals = new Map<string, { projection: Projection; seq: number }>();
  #met: Holding | undefined;

  constructor(scope: Scope, action: ActionName, { key, input }: NonNullable<Work["once"]>) {
    if (typeof key !== "string" || !key) {
      throw new Error(`The once of "${action.name}" must give text, and not ${key}.`);
    }
    const { store, subject } = scope.run;
    const name = secureDigest([tenantOf(subject), action.name, key]);
    this.#scope = scope;
    this.#action = action;
    this.#value = new SharedValue(store, `once:${name}`);
    this.#mine = { input: secureDigest([name, input]), user: secureDigest([name, subject.userId]) };
  }

  get name(): string {
    return this.#value.name;
  }

  /** Waits while another action is under way with the key. It throws where that had other input. */
  async meet(abort: Abort): Promise<Meeting | undefined> {
    for (;; await sleep(POLL_MS, abort.signal)) {
      if (abort.aborted) throw abort.signal.reason;
      const held = this.#met = await this.#value.get();
      if (!held || (this.#isMe(held) && !held.doneIn)) return undefined;
      const { status, record } = await this.#fateOf(held);
      if (status === "running") continue;
      if (status === "free") return undefined;
      if (held.input !== this.#mine.input) {
        throw new Error(`"${this.#action.name}" has already been called for this, with other input.`);
      }
      if (status === "doubt") return { is: "doubt", attempt: this.#asAttempt(held, record) };
      // Its holder died before it could say so, and its journal will not be there for ever.
      if (!held.doneIn) {
        await this.#value.update((now) =>
          isDeepStrictEqual(now, held) ? { ...held, doneIn: { runId: held.runId, key: held.key } } : now
        );
      }
      const { record: done } = held.doneIn ? await this.#read(held.doneIn) : { record };
      const mayKnow = record !== undefined && held.user === this.#mine.user;
      const key = held.runId === this.#scope.run.id ? record?.key : undefined;
      return { is: "done", result: mayKnow ? done?.result : undefined, key };
    }
  }

  /** Takes the key, unless it has changed hands since it was met. */
  async claim(idempotencyKey: string): Promise<boolean> {
    const { run: { id: runId, journal, createdAt }, key } = this.#scope;
    const taken = {
      runId,
      key,
      createdAt,
      seq: journal.entries.length,
      idempotencyKey,
      startedAt: now(),
      ...this.#mine,
    };
    const isAsMet = (held: Holding | undefined): boolean =>
      isDeepStrictEqual({ ...held, waiting: [] }, { ...this.#met, waiting: [] });
    return isAsMet(
      await this.#value.update((held) => isAsMet(held) ? { ...taken, waiting: held?.waiting ?? [] } : held),
    );
  }

  /** Keeps the key's fate for when the run is pruned, and settles the doubts that others have about it. */
  async afterRecord({ type, data, key }: Recorded): Promise<void> {
    const { run } = this.#scope;
    const me = { runId: run.id, key };
    const isSettling = (type === "action.completed" || type === "action.failed") && data.settled;
    const isMine = (held: Holding | undefined): held is Holding =>
      held !== undefined && !held.doneIn &&
      (this.#isMe(held) || Boolean(isSettling && held.startedAt === this.#met?.startedAt));
    if (type === "wait.opened" && data.kind === "in_doubt") {
      const held = await this.#value.update((held) =>
        held && !held.doneIn ? { ...held, waiting: [...held.waiting, me] } : held
      );
      if (held?.doneIn && !this.#isMe(held.doneIn)) await this.#settle([me], true);
    } else if (type === "action.completed") {
      const held = await this.#value.update((held) =>
        isMine(held)
          ? { ...held, ...!data.passive && { ...me, createdAt: run.createdAt }, doneIn: me, waiting: [] }
          : held
      );
      if (isMine(held)) await this.#settle(held.waiting.filter((party) => !this.#isMe(party)), true);
    } else if (type === "action.failed" && data.outcome === "not_done") {
      const record = run.journal.projection.actions.at(key);
      if (record && isUnsettled(record)) return;
      const held = await this.#value.update((held) => isMine(held) ? undefined : held);
      if (isMine(held)) await this.#settle(held.waiting.filter((party) => !this.#isMe(party)), false);
    }
  }

  /** A yes has each of them meet the key again, and find it done. */
  async #settle(parties: readonly Party[], approved: boolean): Promise<void> {
    for (const party of parties) {
      const wait = (await this.#read(party)).projection?.effects.get(party.key)?.waiting?.wait;
      if (wait?.kind !== "in_doubt") continue;
      const reason = `It was settled in the run ${this.#scope.run.id}.`;
      await this.#scope.run.owner.others.tell(party.runId, {
        type: "answer",
        id: wait.id,
        approved,
        reason,
        by: ANOTHER_RUN,
      });
    }
  }

  async #fateOf(
    held: Holding,
  ): Promise<{ status: "running" | "free" | "done" | "doubt"; record?: ActionRecord }> {
    const { run, projection, record } = await this.#read(held);
    if (!run || run.createdAt !== held.createdAt) return { status: held.doneIn ? "done" : "doubt" };
    if (record?.undoneBy) return { status: "free" };
    if (held.doneIn || record?.status === "done") return { status: "done", record };
    const own = this.#scope.run;
    const isAtWork = held.runId === own.id
      ? ["performing", "recording"].includes(own.dispatcher.open.get(held.key)?.stage ?? "")
      : run.lease !== null && !run.lease.expired;
    if (!record || record.seq <= held.seq) {
      if (isAtWork) return { status: "running" };
      // It has the key and has recorded no start, but a process that only stands still may yet make one.
      return { status: run.lease?.expired || (record && isUnsettled(record)) ? "doubt" : "free" };
    }
    const goesOn = record.status === "running" ||
      (projection!.effects.get(held.key)?.failures && !projection!.effects.get(held.key)!.waiting);
    if (isAtWork && goesOn) return { status: "running" };
    return { status: record.status === "not_done" ? "free" : "doubt", record };
  }

  /** The run's record comes first, so that its journal is no older than what the record says of its owner. */
  async #read(
    { runId, key }: Party,
  ): Promise<{ run?: RunRecord; projection?: Projection; record?: ActionRecord }> {
    const { store } = this.#scope.run;
    const run = await store.get(runId);
    if (!run) return {};
    const read = this.#journals.get(runId) ?? { projection: new Projection(runId), seq: 0 };
    this.#journals.set(runId, read);
    for (const entry of await store.entries(runId, read.seq)) {
      if (entry.seq > read.seq) read.projection.add(entry);
      read.seq = Math.max(read.seq, entry.seq);
    }
    const { actions } = read.projection;
    return { run, projection: read.projection, record: actions.at(actions.successorOf(key)) };
  }

  /** The holder's attempt, as one that another run has left to this one. */
  #asAttempt(
    { runId, idempotencyKey, startedAt, user }: Holding,
    record: ActionRecord | undefined,
  ): ActionRecord {
    const { kind, name } = this.#action;
    const { safety = "unsafe", error } = user === this.#mine.user && record || {};
    return {
      kind,
      name,
      key: "@once",
      runId,
      seq: 0,
      status: "unknown",
      safety,
      error,
      idempotencyKey,
      startedAt,
    };
  }

  #isMe({ runId, key }: Party): boolean {
    return runId === this.#scope.run.id && key === this.#scope.key;
  }
}

/** Frees the key of an action that has been undone. */
export async function freeOnceKey(run: RunContext, { once, key }: ActionRecord): Promise<void> {
  if (!once) return;
  const { actions } = run.journal.projection;
  await new SharedValue<Holding>(run.store, once).update((held) =>
    held?.runId === run.id && actions.successorOf(held.key) === key ? undefined : held
  );
}
