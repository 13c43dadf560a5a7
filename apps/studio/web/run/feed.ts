import { useEffect, useMemo, useState } from "preact/hooks";
import type { RunDetail, RunEvent, RunInfo, RunStatus } from "../../../../mod.ts";
import { hasEnded } from "../../../statuses.ts";
import { announceChange, CHANGED, client, get, patientClient, route, statusIn } from "../api.ts";
import { visitor } from "../visitor.ts";
import { Trace } from "./trace.ts";

const POLL_MS = 1500;

/** `interrupted` is a run whose process has died. */
export type RunState = RunStatus | "interrupted" | "deleted";

export function stateOf(run: RunInfo): RunState {
  return run.interrupted ? "interrupted" : run.status;
}

/**
 * A run as it unfolds. Events tell what it did. Its status, its cost and its doubts are the server's to add up,
 * so those are polled. A stream is open only while the run works, as browsers allow a server six.
 */
export class Feed {
  readonly runId: string;
  trace: Trace = new Trace();
  info?: RunInfo;
  /** Only an operator's feed that is not brief has it. */
  detail?: RunDetail;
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
  /** How far the run had come when its detail was read. */
  #detailAt = "";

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
    const info = await client.runs.get(this.runId);
    if (!this.info) this.trace = new Trace([], info.parent?.started ? 0 : info.parent?.seq);
    const state = stateOf(info);
    const isWorking = state === "running" || state === "pending";
    if (!isWorking) this.#stream?.abort();
    const version = `${state} ${info.updatedAt}`;
    if (isWorking && !this.#stream || !isWorking && version !== this.#readAt) {
      await this.#read(false, signal);
      this.#readAt = version;
    }
    await this.#readDetail(`${version} ${this.#lastSeq}`);
    this.info = info;
    this.error = undefined;
    this.isLoaded = true;
    // Events that were read after the record may have overtaken it.
    const last = this.trace.events.at(-1);
    if (state === "interrupted" || state === "pending" && last && last.time < info.updatedAt) {
      this.trace.interrupt(info.waiting);
    }
    this.trace.doubt(this.detail?.inDoubt ?? []);
    if (isWorking && !this.#stream && !this.#isBrief) this.#listen(signal);
  }

  #listen(leaving: AbortSignal): void {
    const stream = this.#stream = new AbortController();
    // The next poll takes a broken stream up again, or says why it cannot.
    this.#read(true, AbortSignal.any([leaving, stream.signal])).catch(() => {})
      .finally(() => this.#stream = undefined);
  }

  async #read(follow: boolean, signal: AbortSignal): Promise<void> {
    // A new stream starts each reply that is under way from its beginning.
    if (follow) this.trace.forgetStreamed();
    const { runs } = follow ? patientClient : client;
    for await (const event of runs.events(this.runId, { after: this.#lastSeq, follow, signal })) {
      if (signal.aborted || event.seq !== undefined && event.seq <= this.#lastSeq) continue;
      this.trace.add(event);
      if (follow) this.#hear(event);
    }
  }

  async #readDetail(place: string): Promise<void> {
    const hasNews = place !== this.#detailAt || this.detail?.children.some(({ status }) => !hasEnded(status));
    if (this.#isBrief || !visitor().operator || !hasNews) return;
    this.detail = await get(route`runs/${this.runId}/detail`);
    this.#detailAt = place;
  }

  get #lastSeq(): number {
    return this.trace.events.at(-1)?.seq ?? 0;
  }

  #hear(event: RunEvent): void {
    if (event.type.startsWith("run.")) {
      this.info = { ...this.info!, ...this.trace.result, status: this.trace.status, interrupted: false };
      announceChange();
    }
    this.#onChange();
  }
}

/** A brief feed starts anew when its `version` changes. */
export function useFeed(
  runId: string | undefined,
  { isBrief, version }: { isBrief?: boolean; version?: string } = {},
): Feed | undefined {
  const feed = useMemo(() => runId === undefined ? undefined : new Feed(runId, isBrief), [runId, version]);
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
