import process from "node:process";
import { toWire } from "../../../mod.ts";
import { type Style, styleOf } from "./style.ts";
import { clip, safe, safeJson } from "./text.ts";

type Stream = typeof process.stdout | typeof process.stderr;

const ERASE_LINE = "\r\x1b[2K";
/** Makes sure of a row below the cursor, since a scroll would spoil the saved place, and goes there. */
const STEP_BELOW = "\x1bD\x1bM\x1b7\x1bD";
const STEP_BACK = "\x1b8";

/**
 * Standard output for answers, and standard error for everything else. `write`, `print`, `note` and `status` take
 * text that is ready to show: whatever came from a model, a tool or a file goes through `safe` first.
 */
export class Terminal {
  /** Colours for standard error. */
  readonly style: Style;
  /** Colours for standard output. */
  readonly outStyle: Style;
  /** Whether standard output is a terminal. */
  readonly showsOutput: boolean = Boolean(process.stdout.isTTY);
  /** Whether standard error is a terminal that can redraw a line. */
  readonly isLive: boolean = Boolean(process.stderr.isTTY) && process.env.TERM !== "dumb";
  /** Whether the reader of standard output has gone. */
  isClosed = false;
  onClosed: () => void = () => {};
  /** Hides credentials, once a team is open. */
  redact: (text: string) => string = (text) => text;
  #status = "";
  #draft = "";
  /** The status or the draft, as it is on the screen. */
  #footer = "";
  #isMidLine = false;

  constructor({ color }: { color: boolean }) {
    const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
    const isColoured = (stream: Stream): boolean =>
      color && !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : Boolean(stream.isTTY) && TERM !== "dumb");
    this.style = styleOf(isColoured(process.stderr));
    this.outStyle = styleOf(isColoured(process.stdout));
    process.stdout.on("error", (error) => this.#lose(error));
    process.stderr.on("error", () => {});
  }

  /** Whether a person is there to answer a question. */
  get isInteractive(): boolean {
    return Boolean(process.stdin.isTTY && process.stderr.isTTY);
  }

  /** The columns that a line on standard error may take. */
  get width(): number {
    return process.stderr.columns || 100;
  }

  /** The columns that a line on standard output may take. A pipe takes any number. */
  get outWidth(): number {
    return this.showsOutput ? process.stdout.columns || 80 : Infinity;
  }

  /** Makes text from outside fit to show. */
  safe(text: string): string {
    return safe(this.redact(text));
  }

  /** Writes to standard output. */
  write(text: string): void {
    if (this.isClosed || !text) return;
    if (this.showsOutput) {
      this.#status = "";
      this.#showFooter("");
      this.#isMidLine = !text.endsWith("\n");
    }
    try {
      process.stdout.write(text);
    } catch (error) {
      this.#lose(error as Error);
    }
    this.#showFooter();
  }

  /** Writes a line to standard output. */
  print(line = ""): void {
    this.write(`${line}\n`);
  }

  /** Writes a value to standard output as one line of JSON, in snake_case. */
  printJson(value: unknown): void {
    this.print(safeJson(toWire(value)));
  }

  /** Ends the line that streamed text has left open. */
  endLine(): void {
    if (this.#isMidLine) this.write("\n");
  }

  /** Writes a line to standard error. */
  note(line = ""): void {
    this.endLine();
    this.#showFooter("");
    this.#writeError(`${line}\n`);
    this.#showFooter();
  }

  warn(message: string): void {
    this.note(`${this.style.yellow("warning:")} ${this.safe(message)}`);
  }

  error(message: string): void {
    this.note(`${this.style.red("error:")} ${this.safe(message)}`);
  }

  /** Shows a line, without colours, below all others until it is replaced. Only a live terminal gets it. */
  status(line: string): void {
    if (!this.isLive || this.#isMidLine) return;
    this.#status = this.style.dim(clip(line, this.width - 1));
    this.#showFooter();
  }

  /** Shows the end of what is being typed in the status's place, also below text that is streaming. */
  draft(text: string): void {
    if (!this.isLive) return;
    const end = [...clip([...safe(text)].reverse().join(""), this.width - 3)].reverse().join("");
    this.#draft = end && `${this.style.cyan("›")} ${end}`;
    this.#showFooter();
  }

  /** Resolves once all that was written has left the process. */
  async flush(): Promise<void> {
    this.status("");
    const drained = (stream: Stream): Promise<void> =>
      new Promise((resolve) => stream.writable ? stream.write("", () => resolve()) : resolve());
    await Promise.allSettled([!this.isClosed && drained(process.stdout), drained(process.stderr)]);
  }

  #showFooter(footer: string = this.#draft || this.#status): void {
    if (footer === this.#footer) return;
    const there = this.#isMidLine && !this.#footer ? STEP_BELOW : "";
    const back = this.#isMidLine && !footer ? STEP_BACK : "";
    this.#writeError(there + ERASE_LINE + footer + back);
    this.#footer = footer;
  }

  #writeError(text: string): void {
    try {
      process.stderr.write(text);
    } catch {
      // Progress that nobody reads is no reason to stop.
    }
  }

  #lose(error: Error & { code?: string }): void {
    if (this.isClosed) return;
    this.isClosed = true;
    if (error.code === "EPIPE" || error.name === "BrokenPipe") return this.onClosed();
    // An answer that a full disk has cut short must not pass for a whole one.
    this.error(`Cannot write to standard output: ${error.message}`);
    process.exit(1);
  }
}
