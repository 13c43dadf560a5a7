import type { Lease, RunRecord } from "../../core/contracts/store.ts";
import { blame, StoreError } from "../../core/data/errors.ts";
import { loadCel } from "../../core/team/expression.ts";
import type { Execution, Halt } from "../../core/engine/execution.ts";
import { toEvent } from "../../core/engine/entries.ts";
import { sleep } from "../../core/util/time.ts";
import type { StoredRun } from "./create_run.ts";
import type { Client, Ending } from "./handle.ts";
import type { Carry, Runner } from "./runner.ts";

const POLL_MS = 100;

export function conflict(message: string): StoreError {
  return new StoreError(message, { code: "conflict" });
}

export function isOwned({ lease }: RunRecord): boolean {
  return lease !== null && !lease.expired;
}

/** One attempt of this process to take up a stored run. It reads before it claims, so a misfit changes nothing. */
export class Takeover {
  /** The run, as it was last read. */
  record: RunRecord;
  readonly #runner: Runner;
  readonly #carry: Carry;
  readonly #client: Client;
  #rehearsal: Execution | undefined;

  constructor(runner: Runner, record: RunRecord, carry: Carry, client: Client) {
    this.record = record;
    this.#runner = runner;
    this.#carry = carry;
    this.#client = client;
  }

  /** Throws where the team no longer fits the record. */
  async replayToHead(): Promise<Execution> {
    this.discard();
    return this.#rehearsal = await this.#runner.replayToHead(await this.#read(), this.#carry, this.#client);
  }

  discard(): void {
    this.#rehearsal?.discard();
    this.#rehearsal = undefined;
  }

  /** Waits a little for another owner, and reads the run again. */
  async wait(): Promise<void> {
    const held = this.#runner.tenures.get(this.record.id);
    await Promise.race([sleep(POLL_MS), ...held ? [held.ending] : []]);
    const { halted } = this.#client;
    if (halted && "error" in halted) throw halted.error;
    this.record = await this.#runner.find(this.record.id);
  }

  /** Claims the run, unless it has an owner or its status has changed since it was read. */
  async claim(): Promise<Lease | undefined> {
    const { store, leaseMs } = this.#runner;
    const lease = this.#runner.newLease(this.record.id);
    const claimed = isOwned(this.record) ? undefined : await store.claim(lease, leaseMs, this.record.status);
    this.record = claimed ?? this.record;
    return claimed && lease;
  }

  /** Carries the claimed run on. With `halt`, it only ends it so, whether or not the team still fits. */
  async carryOn(lease: Lease, halt?: Halt): Promise<Ending> {
    const execution = await this.#catchUp(halt);
    const terms = { background: this.record.background, resumed: true };
    return await this.#runner.hold(execution, lease, terms, this.#client);
  }

  /** The ending that another owner left, after those of its events that come later than `seq`. */
  async stored(seq: number): Promise<Ending> {
    this.discard();
    const { id, result } = this.record;
    for (const entry of await this.#runner.store.entries(id, seq)) {
      const event = toEvent(id, entry);
      if (event) this.#client.publish(event);
    }
    return { result: result! };
  }

  async #read(): Promise<StoredRun> {
    const entries = await this.#runner.store.entries(this.record.id);
    if (entries[0]?.type === "run.started") return { run: this.record, entries };
    throw new StoreError(`The journal of the run "${this.record.id}" is damaged: it lacks its first entry.`);
  }

  /** The run is ours by now, so it must be ended properly even where it cannot go on. */
  async #catchUp(halt: Halt | undefined): Promise<Execution> {
    const known = this.#rehearsal?.journal.entries.length;
    const fresh = known !== undefined && !(await this.#runner.store.entries(this.record.id, known)).length;
    let execution = fresh ? this.#rehearsal : undefined;
    try {
      if (!halt) execution ??= await this.replayToHead();
    } catch (cause) {
      halt = { status: "failed", error: blame(`Resuming "${this.record.name}"`, cause) };
    }
    if (!execution) {
      this.discard();
      await loadCel();
      const stored = await this.#read();
      execution = this.#runner.execute(stored, this.#carry, this.#client);
      await execution.replay.play(stored.entries).catch(() => {});
    }
    this.#rehearsal = undefined;
    if (halt) execution.halt(halt);
    return execution;
  }
}
