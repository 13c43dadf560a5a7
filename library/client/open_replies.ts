import type { DeltaEvent, RunEvent } from "../../core/data/events.ts";

/** What a reader has of one reply's text, or of its thinking. */
interface Streamed {
  given: string;
  /** How much of it this connection has sent. */
  sent: number;
}

/**
 * Deltas are not recorded, so they have no `seq` to go on from. Each connection sends the open replies from their
 * start instead, and this leaves out what the reader has. What no connection sent is taken from the whole reply.
 */
export class OpenReplies {
  readonly #streamed = new Map<string, Streamed>();
  readonly #givesAllText: boolean;

  /** With `givesAllText`, a reply of which nothing has streamed comes as one delta. */
  constructor(givesAllText = false) {
    this.#givesAllText = givesAllText;
  }

  reconnect(): void {
    for (const streamed of this.#streamed.values()) streamed.sent = 0;
  }

  /** What the reader has not had of an event. */
  *unseen(event: RunEvent): Generator<RunEvent> {
    if (event.seq === undefined) return yield* this.#unseenText(event);
    const { type, runId, path, key, time } = event;
    const { given = "" } = this.#streamed.get(`text.delta${key}`) ?? {};
    if (type === "model.completed" && event.purpose === "reply" && (given || this.#givesAllText)) {
      const text = event.text.startsWith(given) && event.text.slice(given.length);
      if (text) yield { type: "text.delta", runId, path, key, time, text };
    }
    if (type === "run.resumed") this.#streamed.clear();
    this.#streamed.delete(`text.delta${key}`);
    this.#streamed.delete(`thinking.delta${key}`);
    yield event;
  }

  *#unseenText(delta: DeltaEvent): Generator<RunEvent> {
    const streamed = this.#streamed.get(delta.type + delta.key) ?? { given: "", sent: 0 };
    this.#streamed.set(delta.type + delta.key, streamed);
    const text = delta.text.slice(Math.max(0, streamed.given.length - streamed.sent));
    streamed.sent += delta.text.length;
    streamed.given += text;
    if (text) yield { ...delta, text };
  }
}
