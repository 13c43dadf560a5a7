import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { FollowOptions } from "../../mod.ts";
import type { View } from "../view/mod.ts";
import { eventFrame, type EventStream } from "./event_stream.ts";
import type { TeamHost } from "./team_host.ts";

/** From this many characters, readers share one copy of an event. */
const LARGE = 256 * 1024;
/** A reader who takes nothing for this long has stalled. */
const STALLED_MS = 1000;

/** Sends a run's events to one reader, as fast as they read. One who stalls holds a place in the record, and no more. */
export class Relay {
  readonly #host: TeamHost;
  readonly #stream: EventStream;
  readonly #runId: string;
  readonly #view: View;
  readonly #following: Pick<FollowOptions, "follow" | "catchUp">;
  #after: number | undefined;

  constructor(
    host: TeamHost,
    stream: EventStream,
    runId: string,
    { view, after, ...following }: { view: View } & Omit<FollowOptions, "signal">,
  ) {
    this.#host = host;
    this.#stream = stream;
    this.#runId = runId;
    this.#view = view;
    this.#following = following;
    this.#after = after;
  }

  /** Resolves to whether the reader has been sent all that they asked for. */
  async run(): Promise<boolean> {
    for (await myTurn(); this.#host.isServing && !this.#stream.left.aborted; await myTurn()) {
      if (await this.#sendSome() === "done") return true;
      await this.#stream.ready();
      // Text that streamed meanwhile is missed, and this reader gets it by connecting again.
      if (this.#following.catchUp && this.#following.follow) break;
    }
    return false;
  }

  /** It stops where the reader falls behind, which lets go of what has been read from the store. */
  async #sendSome(): Promise<"done" | "more"> {
    const stream = this.#stream;
    const { troupe, ending } = this.#host.generation;
    const signal = AbortSignal.any([stream.left, ending]);
    const options = { after: this.#after, ...this.#following, signal };
    for await (const event of troupe.runs.events(this.#runId, options)) {
      if (stream.left.aborted) return "done";
      this.#after = event.seq ?? this.#after;
      const shown = this.#view.event(event);
      if (!shown) continue;
      const text = eventFrame(shown);
      if (text.length >= LARGE && event.seq !== undefined) {
        stream.writeBytes(sharedBytes(this.#host, text));
        return "more";
      }
      stream.write(text);
      if (!await stream.ready(STALLED_MS)) return "more";
    }
    // After a reload it carries on through the new team, which is the one that has the live text.
    return ending.aborted ? "more" : "done";
  }
}

let lastTurn: Promise<void> = Promise.resolve();

/** Readers who arrive together would otherwise each have a page of the record in memory at the same moment. */
function myTurn(): Promise<void> {
  return lastTurn = lastTurn.then(() => setImmediate());
}

const largeFrames = new WeakMap<TeamHost, Map<string, WeakRef<Uint8Array>>>();
const cleanUp = new FinalizationRegistry<() => void>((forget) => forget());

/** One copy of a large frame, for as long as any reader still needs it. */
function sharedBytes(host: TeamHost, text: string): Uint8Array {
  const frames = largeFrames.get(host) ?? new Map<string, WeakRef<Uint8Array>>();
  // Readers of one event may be shown different parts of it.
  const key = createHash("sha256").update(text).digest("hex");
  const known = frames.get(key)?.deref();
  if (known) return known;
  const bytes = new TextEncoder().encode(text);
  largeFrames.set(host, frames.set(key, new WeakRef(bytes)));
  cleanUp.register(bytes, () => frames.get(key)?.deref() ?? frames.delete(key));
  return bytes;
}
