// An agent's requests mostly differ only in the messages at their end, so what was made of one serves the next.
import type { ModelRequest, ModelSettings } from "../contracts/provider.ts";
import type { Message } from "../data/message.ts";

/** All of a request but its messages. */
export type Head = Omit<ModelRequest, "messages">;

export function headOf(request: Head): Head {
  const { model, system, tools, toolChoice, outputSchema, maxTokens, settings } = request;
  return { model, system, tools, toolChoice, outputSchema, maxTokens, settings: { ...settings } };
}

/** It goes by identity, so it may take equal heads for different, but never the other way round. */
export function isSameHead(a: Head, b: Head): boolean {
  return a.model === b.model && a.system === b.system && a.tools === b.tools &&
    a.toolChoice === b.toolChoice && a.outputSchema === b.outputSchema && a.maxTokens === b.maxTokens &&
    isWithin(a.settings, b.settings) && isWithin(b.settings, a.settings);
}

export function startsWith(messages: readonly Message[], start: readonly Message[]): boolean {
  for (let index = 0; index < start.length; index++) if (messages[index] !== start[index]) return false;
  return true;
}

function isWithin(some: ModelSettings, all: ModelSettings): boolean {
  for (const key in some) if (Reflect.get(some, key) !== Reflect.get(all, key)) return false;
  return true;
}
