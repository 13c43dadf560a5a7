import process from "node:process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { Pastes } from "./pastes.ts";

const CTRL_C = "\x03";
const CTRL_D = "\x04";
// deno-lint-ignore no-control-regex
const ENDS_A_LINE = /[\r\n\x04]/;
/** The keys up to one that may end a question: Enter, Ctrl+C or Ctrl+D. */
// deno-lint-ignore no-control-regex
const ONE_ANSWER = /^[^\r\n\x03\x04]*(\r\n|[^])?/;

/** A line, or why there is none: Ctrl+C, or else Ctrl+D or the end of the input. */
export type Typed = { readonly line: string } | { readonly stop: "interrupt" | "end" };

export interface Question {
  readonly prompt: string;
  /** What the line starts with, to be edited. */
  readonly draft?: string;
  /** Earlier lines, the latest first. */
  readonly history?: readonly string[];
  /** What Tab can complete a line to. */
  readonly completions?: readonly string[];
  /** Takes no key that was pressed before the prompt showed. Those are kept for the next question. */
  readonly fresh?: boolean;
}

/** Hears what is typed while something else has the screen. */
export interface Listener {
  /** Ends the listening. */
  readonly signal: AbortSignal;
  onEdit(draft: string): void;
  /** Returns false to leave the line, and all that follows, to the next question. */
  takes(line: string): boolean;
}

/** Holds the terminal's input until it is closed, so that typing ahead never breaks into the output. */
export class Keyboard {
  readonly #onInterrupt: (() => void) | undefined;
  readonly #pastes = new Pastes();
  readonly #signal: AbortSignal;
  #unread = "";
  #hasEnded = false;
  #wake: (() => void) | undefined;

  /** The signal ends the input. `onInterrupt` hears a Ctrl+C between questions. */
  constructor(signal: AbortSignal, onInterrupt?: () => void) {
    this.#onInterrupt = onInterrupt;
    this.#signal = signal;
    signal.addEventListener("abort", this.#end);
    process.stdin.setEncoding("utf8").on("data", this.#hear).on("end", this.#end).on("error", this.#end)
      .resume();
    process.on("exit", release);
    hold(true);
  }

  async ask(question: Question): Promise<Typed> {
    const early = question.fresh ? this.#unread : "";
    this.#unread = this.#unread.slice(early.length);
    const typed = await this.#read(question);
    this.#unread = early + this.#unread;
    return typed;
  }

  /** Hands over lines as they are typed, without showing them. What is left is kept for the next question. */
  async overhear(listener: Listener): Promise<void> {
    // Lines keep their order, so none may pass one that waits already.
    if (ENDS_A_LINE.test(this.#unread)) return;
    while (!listener.signal.aborted) {
      const typed = await this.#read({ prompt: "" }, listener);
      if ("line" in typed) {
        if (!listener.takes(typed.line)) return this.putBack([typed.line]);
      } else if (typed.stop === "interrupt") this.#interrupt();
      else {
        // A Ctrl+D is meant for the next question.
        if (!listener.signal.aborted) this.#unread = CTRL_D + this.#unread;
        return;
      }
    }
  }

  /** Has the next questions read these lines. */
  putBack(lines: readonly string[]): void {
    this.#unread = lines.map((line) => `${this.#pastes.fold(line)}\r`).join("") + this.#unread;
  }

  async #read(
    { prompt, draft, history = [], completions = [] }: Question,
    listener?: Listener,
  ): Promise<Typed> {
    const input = Object.assign(new PassThrough(), { setRawMode: (raw: boolean) => raw && hold(true) });
    const editor = createInterface({
      input,
      output: listener ? new PassThrough().resume() : process.stderr,
      terminal: true,
      prompt,
      history: history.map((line) => this.#pastes.fold(line)),
      historySize: history.length + 1,
      completer: (line: string) => [line ? completions.filter((each) => each.startsWith(line)) : [], line],
    });
    let typed: Typed | undefined;
    const settle = (outcome: Typed): void => {
      typed ??= outcome;
      this.#wake?.();
    };
    editor.on("line", (line) => settle({ line: this.#pastes.unfold(line) }));
    editor.on("close", () => settle({ stop: "end" }));
    editor.on("SIGINT", () => {
      editor.write(null, { name: "end" });
      settle({ stop: "interrupt" });
    });
    editor.on("SIGTSTP", () => suspend(() => editor.prompt(true)));
    const wake = (): void => this.#wake?.();
    listener?.signal.addEventListener("abort", wake);
    editor.prompt();
    if (draft) editor.write(draft);
    while (!typed) {
      // One line at a time, since what follows it belongs to the next question.
      const [keys] = this.#unread.match(ONE_ANSWER)!;
      this.#unread = this.#unread.slice(keys.length);
      if (keys) await new Promise((resolve) => input.write(keys, () => setTimeout(resolve)));
      else if (this.#hasEnded) settle({ stop: "end" });
      else if (listener?.signal.aborted) {
        this.#unread = editor.line;
        settle({ stop: "end" });
      } else await new Promise<void>((resolve) => this.#wake = resolve);
      listener?.onEdit(typed ? "" : editor.line);
    }
    listener?.signal.removeEventListener("abort", wake);
    if ("stop" in typed && !listener) process.stderr.write("\n");
    editor.close();
    this.#wake = undefined;
    return typed;
  }

  close(): void {
    this.#signal.removeEventListener("abort", this.#end);
    process.stdin.off("data", this.#hear).off("end", this.#end).pause();
    process.off("exit", release);
    release();
  }

  readonly #hear = (text: string): void => {
    const keys = this.#pastes.read(text);
    if (this.#wake || !keys.includes(CTRL_C)) this.#unread += keys;
    else this.#interrupt();
    this.#wake?.();
  };

  #interrupt(): void {
    this.#unread = "";
    this.#onInterrupt?.();
  }

  readonly #end = (): void => {
    [this.#hasEnded, this.#unread] = [true, ""];
    this.#wake?.();
  };
}

/** Switches raw input and bracketed paste. */
function hold(isHeld: boolean): void {
  try {
    process.stdin.setRawMode(isHeld);
    if (process.env.TERM !== "dumb") process.stderr.write(isHeld ? "\x1b[?2004h" : "\x1b[?2004l");
  } catch {
    // The terminal has been closed.
  }
}

function release(): void {
  hold(false);
}

function suspend(redraw: () => void): void {
  release();
  process.once("SIGCONT", () => {
    hold(true);
    redraw();
  });
  // The whole job, since a task runner above this process would otherwise keep the shell waiting.
  process.kill(0, "SIGTSTP");
}
