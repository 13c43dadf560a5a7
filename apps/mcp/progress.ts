import type { RunEvent } from "../../mod.ts";

/** Clients give up on a call that is silent for long, as it would be while a model thinks or a tool works. */
const REPEAT_MS = 5_000;

/** Turns a run's events into a rising count, each with a line that says what is happening. */
export class ProgressReporter {
  readonly #send: (progress: number, message: string) => void;
  #count = 0;
  #message = "The run has started";
  readonly #timer: ReturnType<typeof setInterval> = setInterval(() => this.#report(), REPEAT_MS);

  constructor(send: (progress: number, message: string) => void) {
    this.#send = send;
  }

  /** A recorded event is reported at once. A delta only changes what the next report says. */
  hear(event: RunEvent): void {
    const message = describe(event);
    if (!message) return;
    this.#message = message;
    if (event.seq !== undefined) this.#report();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #report(): void {
    this.#send(++this.#count, this.#message);
  }
}

function describe(event: RunEvent): string | undefined {
  const who = event.path.at(-1);
  switch (event.type) {
    case "step.started":
      return `${who} started`;
    case "text.delta":
    case "thinking.delta":
      return `${who} is replying`;
    case "model.retrying":
      return `${who} is asking its model again`;
    case "tool.started":
    case "tool.progress":
      return `${who} is using ${event.tool}`;
    case "handoff.started":
      return `${who} handed off to ${event.to}`;
    default:
      return undefined;
  }
}
