import { type RunEvent, toWire } from "../../mod.ts";

const KEEP_ALIVE_MS = 15_000;
/** A writer that can wait does so from this many unread characters. */
const COMFORTABLE = 64 * 1024;
/** A reader is given up on once this much is unread, and some of it for this long. A burst alone is no fault. */
const MOST_UNREAD = 4 * 1024 * 1024;
const PATIENCE_MS = 5000;

const HEADERS = {
  "content-type": "text/event-stream; charset=utf-8",
  "cache-control": "no-cache",
  "x-accel-buffering": "no",
};
const encoder = new TextEncoder();

/** One server-sent event. JSON holds no line break, so no text can forge another. */
export function frame(name: string | undefined, data: unknown, id?: number): string {
  const head = `${id === undefined ? "" : `id: ${id}\n`}${name ? `event: ${name}\n` : ""}`;
  return `${head}data: ${JSON.stringify(data)}\n\n`;
}

export function eventFrame(event: RunEvent): string {
  return frame(event.type, toWire(event), event.seq);
}

/** A reply of server-sent events. Whatever is written between two reads leaves in one piece. */
export class EventStream {
  readonly #left = new AbortController();
  readonly #farewell: ((detail: string) => string) | undefined;
  /** What goes out before `#unread`, a piece at a time. */
  #bytes: Uint8Array[] = [];
  #sent = 0;
  #unread = "";
  #unreadSince = 0;
  #ended = false;
  #wakeReader: (() => void) | undefined;
  #wakeWriter: (() => void) | undefined;
  #keepAlive: ReturnType<typeof setInterval> | undefined;

  /** A stream whose writer cannot wait has a `farewell`: the last frame for a reader that falls too far behind. */
  constructor(request: Pick<Request, "method" | "signal">, farewell?: (detail: string) => string) {
    this.#farewell = farewell;
    // A reply to HEAD loses its body without anyone cancelling it.
    if (request.signal.aborted || request.method === "HEAD") this.abandon();
    else request.signal.addEventListener("abort", () => this.abandon());
  }

  /** Aborts when the reader has gone, or has been given up. */
  get left(): AbortSignal {
    return this.#left.signal;
  }

  write(text: string): void {
    if (this.#ended || !text) return;
    if (!this.#unread) this.#unreadSince = Date.now();
    else if (
      this.#farewell && this.#unread.length > MOST_UNREAD && Date.now() - this.#unreadSince > PATIENCE_MS
    ) {
      return this.abandon(this.#farewell("The stream was read too slowly, so its run is cancelled."));
    }
    this.#unread += text;
    this.#wakeReader?.();
  }

  /** Writes frames that many streams may share. They are not copied until they are read. */
  writeBytes(bytes: Uint8Array): void {
    if (this.#ended) return;
    if (this.#unread) this.#bytes.push(encoder.encode(this.#unread));
    this.#bytes.push(bytes);
    this.#unread = "";
    this.#wakeReader?.();
  }

  /** Resolves to true once the reader has caught up or has gone, and to false if that takes over `patienceMs`. */
  async ready(patienceMs?: number): Promise<boolean> {
    if (this.#unread.length <= COMFORTABLE && !this.#bytes.length) return true;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const timer = patienceMs === undefined ? undefined : setTimeout(resolve, patienceMs, false);
    this.#wakeWriter = () => resolve(true);
    return await promise.finally(() => clearTimeout(timer));
  }

  end(last = ""): void {
    this.write(last);
    this.#ended = true;
    clearInterval(this.#keepAlive);
    this.#wakeReader?.();
  }

  /** Gives the reader up. What it has not read is dropped, and `last` takes its place. */
  abandon(last = ""): void {
    this.end();
    this.#bytes = [];
    this.#unread = last;
    this.#wakeWriter?.();
    this.#left.abort();
  }

  toResponse(): Response {
    if (!this.#ended) this.#keepAlive = setInterval(() => this.write(": keep-alive\n\n"), KEEP_ALIVE_MS);
    const body = new ReadableStream<Uint8Array>({
      pull: (controller) => this.#pull(controller),
      cancel: () => this.abandon(),
    }, { highWaterMark: 0 });
    return new Response(body, { headers: HEADERS });
  }

  async #pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    if (!this.#unread && !this.#bytes.length && !this.#ended) {
      await new Promise<void>((resolve) => this.#wakeReader = resolve);
    }
    if (this.#bytes.length) return controller.enqueue(this.#nextPiece());
    const text = this.#unread;
    this.#unread = "";
    this.#wakeReader = undefined;
    this.#wakeWriter?.();
    if (text) controller.enqueue(encoder.encode(text));
    if (this.#ended) controller.close();
  }

  #nextPiece(): Uint8Array {
    const [bytes] = this.#bytes;
    const piece = bytes.slice(this.#sent, this.#sent += COMFORTABLE);
    if (this.#sent < bytes.length) return piece;
    this.#bytes.shift();
    this.#sent = 0;
    if (!this.#bytes.length) this.#wakeWriter?.();
    return piece;
  }
}
