import type { RunEvent, RunResult, Troupe } from "../../../mod.ts";
import { Prose } from "../terminal/prose.ts";
import type { Terminal } from "../terminal/terminal.ts";

/** The patterns whose steps speak one after another, each with what may be the final answer. */
const TAKING_TURNS = ["sequential", "loop", "graph", "swarm"];

/**
 * Puts a run's answer on standard output. A terminal gets the replies as they stream. A pipe cannot take back a
 * reply that is retried or is not the last, so it gets the final answer alone.
 */
export class AnswerPrinter {
  readonly #terminal: Terminal;
  readonly #troupe: Troupe;
  /** The latest reply that was shown. */
  #reply = { key: "", text: "" };
  #prose: Prose | undefined;

  constructor(terminal: Terminal, troupe: Troupe) {
    this.#terminal = terminal;
    this.#troupe = troupe;
  }

  hear(event: RunEvent): void {
    const terminal = this.#terminal;
    if (event.type === "text.delta") {
      if (!terminal.showsOutput) return;
      if (event.key !== this.#reply.key) {
        if (!this.#hasTheFloor(event.path)) return;
        this.#reply = { key: event.key, text: "" };
        this.#prose = undefined;
      }
      this.#reply.text += event.text;
      this.#write(event.text);
    } else if (event.key === this.#reply.key) {
      terminal.endLine();
      if (event.type !== "model.retrying") return;
      this.#reply = { key: "", text: "" };
      terminal.note(terminal.style.dim("(That reply broke off, and does not count.)"));
    }
  }

  finish({ status, error, content }: RunResult): void {
    const terminal = this.#terminal;
    terminal.endLine();
    const hasAnswer = status === "completed" || (error?.code === "incomplete" && content !== "");
    if (!hasAnswer || content.trim() === this.#reply.text.trim()) return;
    this.#prose = undefined;
    this.#write(content.endsWith("\n") ? content : `${content}\n`);
  }

  #write(text: string): void {
    const terminal = this.#terminal;
    if (terminal.showsOutput && terminal.isLive) this.#prose ??= new Prose(() => terminal.outWidth);
    terminal.write(this.#prose?.add(terminal.safe(text)) ?? terminal.safe(text));
  }

  #hasTheFloor(path: readonly string[]): boolean {
    const { workflows } = this.#troupe;
    return path.slice(0, -1).every((name) =>
      workflows.has(name) && TAKING_TURNS.includes(workflows.get(name).type)
    );
  }
}
