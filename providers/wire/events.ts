import { createParser } from "eventsource-parser";
import { Timeout } from "../../core/util/timeout.ts";
import type { ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { isRecord } from "../../core/util/json.ts";
import { interrupted, refusal } from "../failure.ts";
import { BodyReader } from "./body.ts";
import { parseJson } from "./json.ts";

export interface EventReader<Event> {
  /** Takes the next event, and returns true where it is the last. */
  take(event: Event): boolean | void;
}

/** Reading to the end lets the connection be used again, but a host that keeps it open must not hold us. */
const LINGER_MS = 250;
const LONGEST_PLAIN_BODY = 65_536;
/** Far above any real event, and below what would exhaust the memory. */
const LONGEST_EVENT = 32_000_000;

/**
 * Reads server-sent events, at a quarter of the cost of the SDKs' iterators. A broken connection only ends
 * the stream: whether the reply was whole by then is for the reader to say.
 */
export async function readEvents<Event>(
  provider: string,
  response: Response,
  reader: EventReader<Event>,
  stream: ReplyStream,
): Promise<void> {
  if (!response.body) throw interrupted(provider);
  const body = new BodyReader(response);
  let linger: Timeout | undefined;
  let ended = false;
  /** The body, for as long as it may turn out not to be events. */
  let plain: string | undefined = "";

  const parser = createParser({
    maxBufferSize: LONGEST_EVENT,
    onError({ type }) {
      if (type !== "max-buffer-size-exceeded") return;
      throw new LLMProviderError(`${provider} sent an event of over ${LONGEST_EVENT} characters.`);
    },
    onEvent({ data, event: name }) {
      plain = undefined;
      if (ended || !data) return;
      if (data === "[DONE]") return void (ended = true);
      const event = parseJson(data);
      if (name === "error") throw refusal(provider, event ?? { message: data });
      if (!isRecord(event)) {
        if (name === "ping") return;
        throw interrupted(provider, "held an event that is not a JSON object");
      }
      if (event.error || event.type === "error") throw refusal(provider, event);
      try {
        ended = reader.take(event as Event) === true;
      } catch (error) {
        // The readers trust their API's types, and an event that breaks them trips one up.
        if (!(error instanceof TypeError || error instanceof RangeError)) throw error;
        throw interrupted(provider, "held an event with a field that is missing or of the wrong type");
      }
    },
  });

  try {
    for (let text; (text = await body.read()) !== undefined;) {
      stream.alive();
      if (plain !== undefined && plain.length < LONGEST_PLAIN_BODY) plain += text;
      parser.feed(text);
      if (ended) linger ??= new Timeout(LINGER_MS, body.cancel);
    }
    stream.signal.throwIfAborted();
    // Some hosts leave out the blank line after their last event.
    if (!ended) parser.feed("\n\n");
  } catch (error) {
    body.cancel();
    throw error;
  } finally {
    linger?.cancel();
  }
  if (plain && /^\s*[[{<]/.test(plain)) throw notAStream(provider, plain);
}

function notAStream(provider: string, text: string): LLMProviderError {
  const body = parseJson(text);
  if (Object(Array.isArray(body) ? body[0] : body).error) return refusal(provider, body);
  const message = `${provider} did not answer with a stream of events: check its base_url and its api.`;
  return new LLMProviderError(message, { code: "provider_rejected" });
}
