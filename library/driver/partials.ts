import { parse } from "partial-json";
import type { DeltaEvent, RunEvent } from "../../core/data/events.ts";
import type { Json } from "../../core/util/json.ts";

/** A long answer is parsed again only once it has grown by this share, or the work would be quadratic. */
const GROWTH = 1.02;
const OPENING = /^\s*(?:```(?:json)?\s*)?(?=[[{])/i;

/** The answer as it streams, where that is JSON, and then the run's output. */
export async function* partialsOf(
  givesOutput: (delta: DeltaEvent) => boolean,
  events: AsyncIterable<RunEvent>,
  output: () => Promise<Json>,
): AsyncGenerator<Json> {
  const replies = new Map<string, { text: string; parsed: number }>();
  let last: string | undefined;
  for await (const event of events) {
    if (event.type === "run.resumed") replies.clear();
    if (event.type === "model.retrying" || event.type === "model.completed") replies.delete(event.key);
    if (event.type !== "text.delta" || !givesOutput(event)) continue;
    const reply = replies.get(event.key) ?? { text: "", parsed: 0 };
    replies.set(event.key, reply);
    reply.text += event.text;
    if (reply.text.length < reply.parsed * GROWTH) continue;
    reply.parsed = reply.text.length;
    const value = parseSoFar(reply.text);
    if (value === undefined || JSON.stringify(value) === last) continue;
    last = JSON.stringify(value);
    yield value;
  }
  const whole = await output();
  if (JSON.stringify(whole) !== last) yield whole;
}

function parseSoFar(text: string): Json | undefined {
  try {
    return OPENING.test(text) ? parse(text.replace(OPENING, "")) : undefined;
  } catch {
    return undefined;
  }
}
