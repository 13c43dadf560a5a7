// An agent's requests mostly differ only in the messages at their end, so what was made of one serves the next.
import type { ModelRequest } from "../contracts/provider.ts";
import type { Message } from "../data/message.ts";

/** All of a request but its messages. */
export type Head = Omit<ModelRequest, "messages">;

/** A head as it once was. Its settings are text, since middleware may change those in place. */
export type HeadSnapshot = Omit<Head, "settings"> & { readonly settings: string };

export function snapshotOf(head: Head): HeadSnapshot {
  const { model, system, tools, toolChoice, outputSchema, maxTokens, settings } = head;
  return { model, system, tools, toolChoice, outputSchema, maxTokens, settings: asText(settings) };
}

/** Tools and schemas go by identity, so it may take equal heads for different. */
export function isUnchanged(was: HeadSnapshot, head: Head): boolean {
  return was.model === head.model && was.system === head.system && was.tools === head.tools &&
    was.toolChoice === head.toolChoice && was.outputSchema === head.outputSchema &&
    was.maxTokens === head.maxTokens && was.settings === asText(head.settings);
}

/** An extra parameter that is undefined takes its key out of a body, so it is not the same as none. */
function asText(settings: Head["settings"]): string {
  if (!settings.extraParams) return JSON.stringify(settings);
  return JSON.stringify(settings, (_key, value) => value === undefined ? "\0" : value);
}

export function startsWith(messages: readonly Message[], start: readonly Message[]): boolean {
  for (let index = 0; index < start.length; index++) if (messages[index] !== start[index]) return false;
  return true;
}
