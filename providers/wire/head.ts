import type { ToolSpec } from "../../core/contracts/tool.ts";
import { type Head, type HeadSnapshot, isUnchanged, snapshotOf } from "../../core/team/last_request.ts";
import { type Fields, items, joinItems, stringify } from "./json.ts";

/** Completes a body with its conversation. */
export type Envelope = (history: string) => string;

/** Writes all of a body but its conversation, and writes it again only where that part of a request has changed. */
export function headWriter(write: (head: Head) => Envelope): (head: Head) => Envelope {
  const latest = new WeakMap<readonly ToolSpec[], { head: HeadSnapshot; envelope: Envelope }>();
  return (head) => {
    const last = latest.get(head.tools);
    if (last && isUnchanged(last.head, head)) return last.envelope;
    const envelope = write(head);
    latest.set(head.tools, { head: snapshotOf(head), envelope });
    return envelope;
  };
}

/**
 * A body of small fields, and of two long lists that are text already: the tools, and the conversation under the key
 * `name`, after its `opening`. An empty list is left out, and a field with a list's name adds to it.
 */
export function envelopeOf(fields: Fields, tools: string, name: string, opening = ""): Envelope {
  const addedTo = (list: string): string => Array.isArray(fields[list]) ? items(fields[list]) : "";
  const small = stringify({ ...fields, tools: undefined, [name]: undefined }).slice(0, -1);
  const start = small + member("tools", joinItems(tools, addedTo("tools")));
  const closing = addedTo(name);
  return (history) => `${start}${member(name, joinItems(joinItems(opening, history), closing))}}`;
}

function member(name: string, list: string): string {
  return list && `,"${name}":[${list}]`;
}
