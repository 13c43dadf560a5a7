import { useEffect, useMemo, useState } from "preact/hooks";
import type { RunStatus } from "../../../../mod.ts";
import { announceChange, CHANGED, get, readEvents, route, send, statusIn, withQuery } from "../api.ts";
import type { WireEvent, WireRun } from "../wire.ts";
import { hasEnded, Trace } from "./trace.ts";

const POLL_MS = 1500;

/** `interrupted` is a run whose process has died. */
export type RunState = RunStatus | "interrupted" | "deleted";

export function stateOf(run: WireRun): RunState {
  return run.interrupted ? "interrupted" : run.status;
}

/**
 * A run as it unfolds. Events tell what it did. Only its record tells that it is queued, has lost its process or
 * is gone, so that is polled. A stream is open only while the run works, as browsers allow a server six.
 */
export class Feed {
  readonly runId: string;
  trace: Trace = new Trace();
  info?: WireRun;
  /** Why what is shown may be behind. */
  error?: Error;
  /** Whether the trace has had its first events. */
  isLoaded = false;
  readonly #isBrief: boolean;
  #onChange: () => void = () => {};
  #wake: () => void = () => {};
  #stream?: AbortController;
  /** The record's status and time when its events were last read to their end. */
  #readAt = "";

  /** A brief feed opens no stream, and stops once the run has ended. */
  constructor(runId: string, isBrief = false) {
    this.runId = runId;
    this.#isBrief = isBrief;
  }

  get state(): RunState | undefined {
    return statusIn(this.error) === 404 ? "deleted" : this.info && stateOf(this.info);
  }

  get isOver(): boolean {
    return this.state === "deleted" || hasEnded(this.state ?? "");
  }

  async follow(signal: AbortSignal, onChange: () => void): Promise<void> {
    this.#onChange = onChange;
    addEventListener(CHANGED, () => this.#wake(), { signal });
    while (!signal.aborted && this.state !== "deleted") {
      const woken = new Promise<void>((resolve) => this.#wake = resolve);
      if (document.hidden && this.isLoaded) this.#stream?.abort();
      else await this.#refresh(signal).catch((error) => this.error = error);
      onChange();
      if (this.#isBrief && this.isOver && !this.error) return;
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, POLL_MS))]);
    }
  }

  async #refresh(signal: AbortSignal): Promise<void> {
    const info = await get<WireRun>(route`runs/${this.runId}`);
    if (!this.info) this.trace = new Trace([], info.parent?.started ? 0 : info.parent?.seq);
    const state = stateOf(info);
    const isWorking = state === "running" || state === "pending";
    if (!isWorking) this.#stream?.abort();
    const version = `${state} ${info.updated_at}`;
    if (isWorking && !this.#stream || !isWorking && version !== this.#readAt) {
      await this.#read(false, signal);
      // A proxy may cut a stream short without a word.
      if (this.trace.status === info.status) this.#readAt = version;
    }
    this.info = info;
    this.error = undefined;
    this.isLoaded = true;
    // Events that were read after the record may have overtaken it.
    const last = this.trace.events.at(-1);
    if (state === "interrupted" || state === "pending" && last && last.time < info.updated_at) {
      this.trace.interrupt(info.waiting);
    }
    if (isWorking && !this.#stream && !this.#isBrief) this.#listen(signal);
  }

  #listen(leaving: AbortSignal): void {
    const stream = this.#stream = new AbortController();
    // The next poll takes a broken stream up again, or says why it cannot.
    this.#read(true, AbortSignal.any([leaving, stream.signal])).catch(() => {})
      .finally(() => this.#stream = undefined);
  }

  async #read(follow: boolean, signal: AbortSignal): Promise<void> {
    // Only a reader who starts from the beginning is sent the start of a reply that is under way.
    const hasStart = this.trace.spans.some(({ kind, status }) => kind === "model" && status === "running");
    const after = follow && !hasStart ? undefined : `${this.#lastSeq}`;
    const path = withQuery(route`runs/${this.runId}/events`, { after, follow: `${follow}` });
    await readEvents(await send(path, { signal }), (event) => {
      if (signal.aborted || event.seq !== undefined && event.seq <= this.#lastSeq) return;
      this.trace.add(event);
      if (follow) this.#hear(event);
    });
  }

  get #lastSeq(): number {
    return this.trace.events.at(-1)?.seq ?? 0;
  }

  #hear({ type }: WireEvent): void {
    if (type.startsWith("run.")) {
      this.info = { ...this.info!, status: this.trace.status, interrupted: false };
      announceChange();
    }
    this.#onChange();
  }
}

export function useFeed(runId: string | undefined, isBrief = false): Feed | undefined {
  const feed = useMemo(() => runId === undefined ? undefined : new Feed(runId, isBrief), [runId]);
  const [, setFrames] = useState(0);
  useEffect(() => {
    const leaving = new AbortController();
    let frame = 0;
    feed?.follow(leaving.signal, () => {
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        setFrames((count) => count + 1);
      });
    });
    return () => leaving.abort();
  }, [feed]);
  return feed;
}
