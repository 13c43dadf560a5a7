// deno-lint-ignore-file require-await -- `async` turns a refusal into a rejection, as in any other store.
import type { Cursors, Recoding, Timer, Timers, Whose } from "../../core/contracts/store.ts";
import { timerTime } from "./rules.ts";

type Kept = { -readonly [Field in keyof Timer]: Timer[Field] };

/** The timers of the store that lives in this process. */
export class MemoryTimers implements Timers {
  readonly #byRun = new Map<string, Map<string, Kept>>();
  /** No timer is due before this, so an idle worker need not look. */
  #earliest = Infinity;

  add(runId: string, name: string, at: number): void {
    const timers = this.#byRun.get(runId) ?? new Map<string, Kept>();
    if (timers.has(name)) return;
    this.#byRun.set(runId, timers.set(name, { runId, name, at, attempts: 0 }));
    this.#earliest = Math.min(this.#earliest, at);
  }

  forget(runId: string): void {
    this.#byRun.delete(runId);
  }

  async take(limit: number, holdMs: number): Promise<Timer[]> {
    const now = Date.now();
    if (now < this.#earliest) return [];
    const all = [...this.#byRun.values()].flatMap((timers) => [...timers.values()]);
    const due = all.filter(({ at }) => at <= now).sort((a, b) => a.at - b.at).slice(0, Math.max(0, limit));
    const taken = due.map((timer) => ({ ...timer, attempts: ++timer.attempts }));
    for (const timer of due) timer.at = now + timerTime(holdMs);
    this.#earliest = all.reduce((earliest, { at }) => Math.min(earliest, at), Infinity);
    return taken;
  }

  async set({ runId, name }: Pick<Timer, "runId" | "name">, at: number | null): Promise<void> {
    const timers = this.#byRun.get(runId);
    const timer = timers?.get(name);
    if (!timer || at === null) return void timers?.delete(name);
    timer.at = timerTime(at);
    this.#earliest = Math.min(this.#earliest, timer.at);
  }
}

export class MemoryCursors implements Cursors {
  readonly #values = new Map<
    string,
    { value: string; readonly keepUntil: number; readonly tenant?: string }
  >();

  async get(name: string): Promise<string | undefined> {
    return this.#values.get(name)?.value;
  }

  async swap(
    name: string,
    expected: string | undefined,
    value: string,
    keepUntil = Infinity,
    tenant?: string,
  ): Promise<boolean> {
    if (this.#values.get(name)?.value !== expected) return false;
    this.#values.set(name, { value, keepUntil, tenant });
    return true;
  }

  erase(whose: Whose): void {
    if (whose.userId !== undefined) return;
    for (const [name, { tenant }] of this.#values) if (tenant === whose.tenant) this.#values.delete(name);
  }

  rewrite(recoding: Recoding): void {
    for (const kept of this.#values.values()) kept.value = recoding.cursor(kept.value);
  }

  prune(): void {
    for (const [name, { keepUntil }] of this.#values) if (keepUntil <= Date.now()) this.#values.delete(name);
  }
}
