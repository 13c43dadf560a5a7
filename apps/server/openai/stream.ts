import type { RunEvent, RunResult, Troupe } from "../../../mod.ts";
import { HttpError } from "../errors.ts";
import { EventStream, frame } from "../event_stream.ts";
import { answerOf, finishReasonOf, headOf, openAiError, usageOf } from "./replies.ts";
import type { ChatRequest } from "./schemas.ts";

/** A run as the chunks of a chat completion. A chat has one voice, so only the agent that answers is heard. */
export class ChunkStream {
  readonly events: EventStream;
  readonly #head: object;
  readonly #speaker: readonly string[];
  readonly #withUsage: boolean;
  /** The reply that is being streamed, or was last. */
  #reply: { key: string; text: string } | undefined;

  constructor(request: Request, troupe: Troupe, runId: string, { model, stream_options }: ChatRequest) {
    this.events = new EventStream(request, (detail) => errorFrame(new HttpError(409, "cancelled", detail)));
    this.#head = headOf("chat.completion.chunk", runId, model);
    this.#speaker = speakerOf(troupe, model);
    this.#withUsage = stream_options?.include_usage ?? false;
    this.#send({ role: "assistant", content: "" });
  }

  hear(event: RunEvent): void {
    if (event.type === "text.delta" && this.#isSpeaker(event.path)) this.#say(event.key, event.text);
    if (event.type !== "model.retrying" || event.key !== this.#reply?.key) return;
    // A chunk cannot be taken back.
    const detail = `The model's reply broke off, so the text so far is void. ${event.error.message}`;
    this.events.abandon(errorFrame(new HttpError(500, "stream_interrupted", detail)));
  }

  finish(result: RunResult): void {
    const answer = answerOf(result);
    if (answer && answer !== this.#reply?.text) this.#say("", answer);
    this.#send({}, finishReasonOf(result));
    if (this.#withUsage) {
      this.events.write(frame(undefined, { ...this.#head, choices: [], usage: usageOf(result) }));
    }
    this.events.end("data: [DONE]\n\n");
  }

  fail(error: HttpError): void {
    this.events.end(errorFrame(error));
  }

  #isSpeaker(path: readonly string[]): boolean {
    return path.length === this.#speaker.length && path.every((name, index) => name === this.#speaker[index]);
  }

  /** What an agent says before it calls a tool is a paragraph of its own. */
  #say(key: string, text: string): void {
    const last = this.#reply;
    const continues = last?.key === key;
    this.#reply = { key, text: continues ? last.text + text : text };
    this.#send({ content: last && !continues ? `\n\n${text}` : text });
  }

  #send(delta: object, finish_reason: string | null = null): void {
    this.events.write(frame(undefined, { ...this.#head, choices: [{ index: 0, delta, finish_reason }] }));
  }
}

/** The path of the step that has the last word. Only a sequence says beforehand which that is. */
function speakerOf(troupe: Troupe, name: string): string[] {
  if (!troupe.workflows.has(name)) return [name];
  const profile = troupe.list().find((each) => each.name === name);
  const steps = profile?.type === "sequential" ? profile.steps : [];
  const last = steps.at(-1);
  return last !== undefined && steps.indexOf(last) === steps.length - 1
    ? [name, ...speakerOf(troupe, last)]
    : [];
}

function errorFrame(error: HttpError): string {
  return frame(undefined, openAiError(error));
}
