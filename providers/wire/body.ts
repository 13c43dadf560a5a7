const SMALLEST_BUFFER = 4096;
const LARGEST_BUFFER = 262_144;

/** Reads a response's body as text. Left to itself, Deno would allocate 64 KB for each read of each stream. */
export class BodyReader {
  /** On Deno, a signal no longer ends a body once its response has been collected. */
  readonly response: Response;
  readonly #reader: Pick<ReadableStreamBYOBReader, "read" | "cancel">;
  readonly #decoder = new TextDecoder();
  #buffer = new ArrayBuffer(SMALLEST_BUFFER);

  constructor(response: Response) {
    this.response = response;
    try {
      this.#reader = response.body!.getReader({ mode: "byob" });
    } catch {
      // A body that an SDK has converted is no byte stream. Its reader ignores the buffer.
      this.#reader = response.body!.getReader() as ReadableStreamBYOBReader;
    }
  }

  /** The next text, or nothing once the body has ended or its connection has broken. */
  async read(): Promise<string | undefined> {
    try {
      const size = this.#buffer.byteLength;
      const { done, value } = await this.#reader.read(new Uint8Array(this.#buffer));
      if (done) return undefined;
      const outgrown = value.byteLength === size && size < LARGEST_BUFFER;
      // Each read moves the buffer's memory to the view that it returns.
      this.#buffer = outgrown ? new ArrayBuffer(size * 4) : value.buffer as ArrayBuffer;
      return this.#decoder.decode(value, { stream: true });
    } catch {
      return undefined;
    }
  }

  readonly cancel = (): void => void this.#reader.cancel().catch(() => {});
}
