import process from "node:process";
import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { Pastes } from "./pastes.ts";

const CTRL_C = "\x03";
/** The keys up to one that may end a question: Enter, Ctrl+C or Ctrl+D. */
// deno-lint-ignore no-control-regex
const ONE_ANSWER = /^[^\r\n\x03\x04]*(\r\n|[^])?/;

/** A line, or why there is none: Ctrl+C, or else Ctrl+D or the end of the input. */
export type Typed = { readonly line: string } | { readonly stop: "interrupt" | "end" };

export interface Question {
  readonly prompt: string;
  /** Earlier lines, the latest first. */
  readonly history?: readonly string[];
  /** What Tab can complete a line to. */
  readonly completions?: readonly string[];
  /** Takes no key that was pressed before the prompt showed. Those are kept for the next question. */
  readonly fresh?: boolean;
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

  async ask({ prompt, history = [], completions = [], fresh }: Question): Promise<Typed> {
    const early = fresh ? this.#unread : "";
    this.#unread = this.#unread.slice(early.length);
    const input = Object.assign(new PassThrough(), { setRawMode: (raw: boolean) => raw && hold(true) });
    const editor = createInterface({
      input,
      output: process.stderr,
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
    editor.prompt();
    while (!typed) {
      // One line at a time, since what follows it belongs to the next question.
      const [keys] = this.#unread.match(ONE_ANSWER)!;
      this.#unread = this.#unread.slice(keys.length);
      if (keys) await new Promise((resolve) => input.write(keys, () => setTimeout(resolve)));
      else if (this.#hasEnded) settle({ stop: "end" });
      else await new Promise<void>((resolve) => this.#wake = resolve);
    }
    if ("stop" in typed) process.stderr.write("\n");
    editor.close();
    this.#wake = undefined;
    this.#unread = early + this.#unread;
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
    else {
      this.#unread = "";
      this.#onInterrupt?.();
    }
    this.#wake?.();
  };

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
