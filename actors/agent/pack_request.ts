import type { ModelRequest } from "../../core/contracts/provider.ts";
import type { Message } from "../../core/data/message.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { PackedRequest, Recorded } from "../../core/journal/entries.ts";
import type { Journal } from "../../core/journal/journal.ts";
import { type HeadSnapshot, isUnchanged, snapshotOf, startsWith } from "../../core/team/last_request.ts";
import { cached } from "../../core/util/cached.ts";
import { heldMessages, isSame } from "./held_messages.ts";
import { RequestLog } from "./request_log.ts";

/** The request that a run packed last. */
interface Last {
  readonly head: HeadSnapshot;
  readonly messages: readonly Message[];
  readonly packed: PackedRequest;
  /** The length of the journal at that time. */
  readonly entries: number;
}

/** With more entries than this since the last request, the log's index finds messages sooner than a search. */
const MOST_SEARCHED = 32;

const packerOf = cached(({ entries }: Journal): { log: RequestLog; last?: Last } => (
  { log: new RequestLog(entries) }
));

/** Gives a request as it is to be recorded. */
export function packRequest(scope: Scope, request: ModelRequest): PackedRequest {
  const { journal } = scope.run;
  const packer = packerOf(journal);
  const sequel = packer.last && packSequel(packer.last, request, journal.entries as Recorded[]);
  const packed = sequel ?? packer.log.pack(scope, request);
  const head = sequel ? packer.last!.head : snapshotOf(request);
  packer.last = { head, messages: request.messages, packed, entries: journal.entries.length };
  return packed;
}

/** The usual request is the last one, with its reply and the results of its calls. That takes no log to pack. */
function packSequel(
  last: Last,
  request: ModelRequest,
  entries: readonly Recorded[],
): PackedRequest | undefined {
  if (entries.length - last.entries > MOST_SEARCHED) return undefined;
  if (!isUnchanged(last.head, request) || !startsWith(request.messages, last.messages)) return undefined;
  const since = entries.slice(last.entries);
  const reply = since.find(({ type, data }) =>
    type === "model.completed" && data.detail?.request === last.packed
  );
  if (!reply) return undefined;
  const add: number[] = [];
  for (const message of request.messages.slice(last.messages.length)) {
    const holder = since.find((entry) => isSame(message, heldMessages(entry)[0]));
    if (!holder) return undefined;
    add.push(holder.seq);
  }
  return { add, after: reply.seq };
}
