import type { BatchProgress, BatchResult } from "../../../mod.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { clip, oneLine, widthOf } from "../terminal/text.ts";
import { dollars, duration, grouped } from "../terminal/units.ts";

const REDRAW_MS = 100;
/** A log gets a line now and then, in place of the bar. */
const LOG_EVERY_MS = 10_000;
const MOST_NOTES = 10;
const WIDEST_BAR = 24;

/** A batch's progress on standard error: a bar, with the first few failures above it. */
export class ProgressView {
  readonly #terminal: Terminal;
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #said = new Set<string>();
  #progress: BatchProgress | undefined;
  #startedAt = 0;

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
    this.#timer = setInterval(() => this.#draw(), terminal.isLive ? REDRAW_MS : LOG_EVERY_MS);
  }

  update(progress: BatchProgress, item?: BatchResult): void {
    if (!this.#progress) this.#startedAt = performance.now();
    this.#progress = progress;
    if (item?.error) this.#noteFailure(String(item.id), item.error.message);
  }

  end(): void {
    clearInterval(this.#timer);
    this.#terminal.status("");
  }

  #draw(): void {
    const terminal = this.#terminal;
    if (!this.#progress) return terminal.status("Getting the items ready…");
    const elapsedMs = performance.now() - this.#startedAt;
    if (terminal.isLive) terminal.status(progressLine(this.#progress, elapsedMs, terminal.width - 1));
    else terminal.note(progressLine(this.#progress, elapsedMs, 0));
  }

  /** Items mostly fail for the same reason, which is worth reading once. */
  #noteFailure(id: string, message: string): void {
    if (this.#said.size >= MOST_NOTES || this.#said.has(message)) return;
    this.#said.add(message);
    const terminal = this.#terminal;
    const shown = (text: string, width: number): string => clip(oneLine(terminal.safe(text)), width);
    terminal.note(`${terminal.style.red("failed")} ${shown(id, 40)}: ${shown(message, 300)}`);
  }
}

/** The figures, after a bar that takes the rest of `width`. The rate leaves out what was done before. */
export function progressLine(progress: BatchProgress, elapsedMs: number, width: number): string {
  const { total, completed, kept, failed, waiting, costUsd } = progress;
  const done = completed + failed + waiting;
  const perSecond = (done - kept) / (elapsedMs / 1000);
  const figures = [
    `${grouped(done)}/${grouped(total)}`,
    failed && `${grouped(failed)} failed`,
    waiting && `${grouped(waiting)} waiting`,
    perSecond && rate(perSecond),
    costUsd !== null && dollars(costUsd),
    perSecond && done < total && `${timeLeft((total - done) / perSecond)} left`,
  ].filter(Boolean).join(" · ");
  const cells = Math.min(WIDEST_BAR, width - widthOf(figures) - 1);
  if (cells < 5) return figures;
  const full = total ? Math.floor(cells * done / total) : cells;
  return `${"█".repeat(full)}${"░".repeat(cells - full)} ${figures}`;
}

function rate(perSecond: number): string {
  const [count, unit] = perSecond < 1 ? [perSecond * 60, "min"] : [perSecond, "s"];
  return `${count < 10 ? count.toFixed(1) : grouped(Math.round(count))}/${unit}`;
}

function timeLeft(seconds: number): string {
  return seconds < 59 ? `${Math.ceil(seconds)}s` : duration(Math.max(60, seconds) * 1000);
}
