import type { RunEvent, RunResult, Troupe } from "../../../mod.ts";
import { HttpError } from "../errors.ts";
import { EventStream } from "../event_stream.ts";
import { answerOf } from "./replies.ts";

/** How one of OpenAI's APIs spells a run's answer. The methods of a stream give its frames. */
export interface Dialect {
  /** The reply where there is no stream. */
  whole(result: RunResult): object;
  start(): string;
  text(piece: string): string;
  end(result: RunResult): string;
  error(error: HttpError): string;
}

/** A run as one streamed answer. That has one voice, so only the agent that answers is heard. */
export class AnswerStream {
  readonly events: EventStream;
  readonly #dialect: Dialect;
  readonly #speaker: readonly string[];
  /** The reply that is being streamed, or was last. */
  #reply: { key: string; text: string } | undefined;

  constructor(request: Request, troupe: Troupe, name: string, dialect: Dialect) {
    this.events = new EventStream(
      request,
      (detail) => dialect.error(new HttpError(409, "cancelled", detail)),
    );
    this.#dialect = dialect;
    this.#speaker = speakerOf(troupe, name);
    this.events.write(dialect.start());
  }

  hear(event: RunEvent | undefined): void {
    if (!event) return;
    if (event.type === "text.delta" && this.#isSpeaker(event.path)) this.#say(event.key, event.text);
    if (event.type !== "model.retrying" || event.key !== this.#reply?.key) return;
    // What has been sent cannot be taken back.
    const detail = `The model's reply broke off, so the text so far is void. ${event.error.message}`;
    this.events.abandon(this.#dialect.error(new HttpError(500, "stream_interrupted", detail)));
  }

  finish(result: RunResult): void {
    const answer = answerOf(result);
    if (answer && answer !== this.#reply?.text) this.#say("", answer);
    this.events.end(this.#dialect.end(result));
  }

  fail(error: HttpError): void {
    this.events.end(this.#dialect.error(error));
  }

  #isSpeaker(path: readonly string[]): boolean {
    return path.length === this.#speaker.length && path.every((name, index) => name === this.#speaker[index]);
  }

  /** What an agent says before it calls a tool is a paragraph of its own. */
  #say(key: string, text: string): void {
    const last = this.#reply;
    const continues = last?.key === key;
    this.#reply = { key, text: continues ? last.text + text : text };
    this.events.write(this.#dialect.text(last && !continues ? `\n\n${text}` : text));
  }
}

/** The path of the step that has the last word. Only a sequence says beforehand which that is. */
export function speakerOf(troupe: Troupe, name: string): string[] {
  if (!troupe.workflows.has(name)) return [name];
  const profile = troupe.list().find((each) => each.name === name);
  const steps = profile?.type === "sequential" ? profile.steps : [];
  const last = steps.at(-1);
  return last !== undefined && steps.indexOf(last) === steps.length - 1
    ? [name, ...speakerOf(troupe, last)]
    : [];
}
