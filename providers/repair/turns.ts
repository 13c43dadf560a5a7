import type { ModelRequest } from "../../core/contracts/provider.ts";
import { type Content, createMessage, type Message, partsOf } from "../../core/data/message.ts";
import type { Complaint } from "../failure.ts";
import { blamesRequest, type Repair } from "./repair.ts";

const ORDER = /must alternate|should alternate|alternating|successive user|role .user. after role .tool/i;
const SYSTEM =
  /system (role|messages?|prompts?) (is |are )?not supported|developer instruction is not enabled/i;

// With ids of their own, since workerd lets no module draw a random one as it loads.
const OPENING = createMessage({ id: "opening", role: "user", content: "Go on." });
const BRIDGE = createMessage({ id: "bridge", role: "assistant", content: "Noted." });

const ALTERNATE: Repair = {
  warning: "needs turns that alternate, so turns in a row from one side are joined.",
  apply: (request) => ({ ...request, messages: alternate(request.messages) }),
};

const NO_SYSTEM: Repair = {
  warning: "takes no system prompt, so it opens the first user's turn.",
  apply(request): ModelRequest {
    const opening = request.system ? [{ ...OPENING, content: request.system }] : [];
    return { ...request, system: "", messages: alternate([...opening, ...request.messages]) };
  },
};

/** Fits a conversation to a chat template that is strict about roles, as Gemma's and Mistral's are. */
export function turns(complaint: Complaint, { system }: ModelRequest): Repair[] {
  if (!blamesRequest(complaint)) return [];
  const withoutSystem = system ? [NO_SYSTEM] : [];
  // Some templates count the system prompt as a turn.
  if (ORDER.test(complaint.text)) return [ALTERNATE, ...withoutSystem];
  return SYSTEM.test(complaint.text) ? withoutSystem : [];
}

function alternate(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const { role, content, toolCalls } = message;
    // An empty reply is not sent, so it keeps no turns apart.
    if (role === "assistant" && !content.length && !toolCalls) continue;
    const last = turns.at(-1);
    if (!last && role === "assistant") turns.push(OPENING);
    if (last?.role === "tool" && role === "user") turns.push(BRIDGE);
    if (last?.role !== role || role === "tool") turns.push(message);
    else turns[turns.length - 1] = { ...message, content: join(last.content, content) };
  }
  return turns;
}

function join(first: Content, second: Content): Content {
  if (typeof first === "string" && typeof second === "string") return `${first}\n\n${second}`;
  return [...partsOf(first), ...partsOf(second)];
}
