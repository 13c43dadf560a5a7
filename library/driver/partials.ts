import { parse } from "partial-json";
import type { RunEvent } from "../../core/data/events.ts";
import { isInHandoff } from "../../core/journal/keys.ts";
import type { Team } from "../../core/team/team.ts";
import type { Json } from "../../core/util/json.ts";

/** A long answer is parsed again only once it has grown by this share, or the work would be quadratic. */
const GROWTH = 1.02;
const MERGES_ANSWERS = ["parallel", "map"];
const OPENING = /^\s*(?:```(?:json)?\s*)?(?=[[{])/i;

/** The answer as it streams, where that is JSON, and then the run's output. */
export async function* partialsOf(
  team: Team,
  events: AsyncIterable<RunEvent>,
  output: () => Promise<Json>,
): AsyncGenerator<Json> {
  const replies = new Map<string, { text: string; parsed: number }>();
  let last: string | undefined;
  for await (const event of events) {
    if (event.type === "model.retrying" || event.type === "model.completed") replies.delete(event.key);
    if (event.type !== "text.delta" || isInHandoff(event.key) || !givesOutput(team, event.path)) continue;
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

/** Whether the step at the end of a path may be the one whose answer is the run's. */
function givesOutput(team: Team, [root, ...inner]: readonly string[]): boolean {
  let definition = team.find(root);
  for (const name of inner) {
    if (!definition) return true;
    if (MERGES_ANSWERS.includes(definition.type)) return false;
    const steps = team.linksOf(definition).map(({ step }) => team.find(step));
    const isInOrder = definition.type === "sequential" || definition.type === "loop";
    definition = (isInOrder ? steps.slice(-1) : steps).find((step) => step?.name === name);
    if (isInOrder && !definition) return false;
  }
  return true;
}

function parseSoFar(text: string): Json | undefined {
  try {
    return OPENING.test(text) ? parse(text.replace(OPENING, "")) : undefined;
  } catch {
    return undefined;
  }
}
