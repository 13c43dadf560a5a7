import { type RunEvent, textOf } from "../../../mod.ts";
import type { Style } from "../terminal/style.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { clip, oneLine, widthOf } from "../terminal/text.ts";
import { counted, duration } from "../terminal/units.ts";
import { describeCall, describePath, excerpt } from "./describe.ts";

/** Tells on standard error who is working, and what they call. */
export class Progress {
  readonly #terminal: Terminal;
  /** What is under way, by key. */
  readonly #active = new Map<string, string>();
  /** The step that the latest heading names. */
  #heading = "";

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  /** The latest thing that started and has not ended. */
  get doing(): string {
    return [...this.#active.values()].at(-1) ?? "working";
  }

  hear(event: RunEvent): void {
    const { key, path } = event;
    switch (event.type) {
      case "step.started":
        this.#active.set(
          key,
          `${oneLine(path.at(-1)!)} is ${event.kind === "agent" ? "thinking" : "working"}`,
        );
        if (path.length > 1) this.#heading = "";
        return this.#head(path);
      case "step.completed":
      case "step.failed":
        return void this.#active.delete(key);
      case "tool.started":
        this.#active.set(key, describeCall(event.tool, event.arguments));
        // A terminal shows the call in its last line until it ends.
        return this.#terminal.isLive ? undefined : this.#line(path, "dim", "…", this.#active.get(key)!);
      case "tool.progress": {
        const { value } = event;
        return this.#line(
          path,
          "dim",
          "…",
          event.tool,
          typeof value === "string" ? value : JSON.stringify(value),
        );
      }
      case "tool.completed":
        return this.#line(path, "green", "✓", this.#end(key) ?? event.tool, textOf(event.content));
      case "tool.failed":
        return this.#line(path, "red", "✗", this.#end(key) ?? event.tool, event.error.message);
      case "handoff.started":
        return this.#line(
          path,
          "cyan",
          "→",
          `${event.transfer ? "transfers to" : "asks"} ${event.to}`,
          event.query,
        );
      case "handoff.completed":
        if (event.error) return this.#line(path, "red", "✗", `${event.to} failed`, event.error.message);
        return event.content
          ? this.#line(path, "cyan", "←", `${event.to} answers`, event.content)
          : undefined;
      case "model.retrying":
        return this.#line(
          path,
          "yellow",
          "↻",
          `trying again in ${duration(event.delayMs)}`,
          event.error.message,
        );
      case "approval.resolved":
        if (event.expired && !event.approved) this.#line(path, "yellow", "✗", event.tool, "the wait expired");
        return;
      case "message.received":
        return this.#line(path, "cyan", "›", event.message);
      case "undo.completed":
        return this.#line(path, "yellow", "↩", `undid ${event.tool}`);
      case "context.compacted": {
        const { summarised, stubbed } = event;
        const what = summarised
          ? `summarised ${counted(summarised, "message")}`
          : `cut ${counted(stubbed, "tool result")}`;
        return this.#line(path, "dim", "≡", what);
      }
    }
  }

  #end(key: string): string | undefined {
    const call = this.#active.get(key);
    this.#active.delete(key);
    return call;
  }

  /** Steps that run at once take turns, so each line comes under the name of its own. */
  #head(path: readonly string[]): void {
    const heading = describePath(path);
    const isImplied = path.length < 2 && !this.#heading;
    if (!heading || heading === this.#heading || isImplied) return;
    const { style, width } = this.#terminal;
    this.#heading = heading;
    this.#terminal.note(`${style.cyan("●")} ${style.bold(clip(heading, width - 2))}`);
  }

  #line(path: readonly string[], colour: keyof Style, mark: string, subject: string, detail = ""): void {
    const { style, width } = this.#terminal;
    const room = width - 4;
    const after = detail && ` · ${excerpt(detail)}`;
    const before = clip(excerpt(subject), room - Math.min(widthOf(after), room >> 1));
    this.#head(path);
    this.#terminal.note(
      `  ${style[colour](mark)} ${before}${style.dim(clip(after, room - widthOf(before)))}`,
    );
  }
}
