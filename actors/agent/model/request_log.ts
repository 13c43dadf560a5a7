// A request repeats nearly all of the one before, and its messages are in the journal already. So each is recorded
// as a change to an earlier one, and names its messages by their entries. That keeps a journal linear.
import type { ModelRequest } from "../../../core/contracts/provider.ts";
import type { Entry } from "../../../core/contracts/store.ts";
import type { ToolSpec } from "../../../core/contracts/tool.ts";
import type { MessageInit } from "../../../core/data/message.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import type { MessageRef, PackedRequest, Recorded } from "../../../core/journal/entries.ts";
import type { Journal } from "../../../core/journal/journal.ts";
import { pathOf, stepKeyOf } from "../../../core/journal/keys.ts";
import { cached } from "../../../core/util/cached.ts";
import { digest } from "../../../core/util/digest.ts";
import type { JsonObject } from "../../../core/util/json.ts";
import { heldMessages, isSame } from "./held_messages.ts";

/** What a model was asked. */
export interface RecordedRequest {
  /** The system prompt, with its variables filled in. */
  readonly system: string;
  /** The conversation, as far as the model was shown it. */
  readonly messages: readonly MessageInit[];
  /** The tools that it was offered. */
  readonly tools: readonly ToolSpec[];
  /** The model's settings, such as `temperature`. */
  readonly settings: JsonObject;
}

type Asked = Omit<ModelRequest, "model" | "maxTokens" | "messages"> & Pick<RecordedRequest, "messages">;

/** A list that shares its start with others. */
interface Chain {
  readonly message: MessageInit;
  readonly length: number;
  readonly previous: Chain | undefined;
}

type Part = "system" | "tools" | "settings";

interface Logged extends Readonly<Record<Part, string>> {
  readonly seq: number;
  readonly last: Chain | undefined;
}

const PARTS: readonly Part[] = ["system", "tools", "settings"];

const logOf = cached(({ entries }: Journal) => new RequestLog(entries));

/** Gives a request as it is to be recorded. */
export function packRequest(scope: Scope, request: ModelRequest): PackedRequest {
  return logOf(scope.run.journal).pack(scope, request);
}

/** A request as it reads from the record. */
export function plainRequest(request: Asked): RecordedRequest {
  const { system, messages, tools } = request;
  return { system, messages: messages.map(plainMessage), tools, settings: settingsOf(request) };
}

/** The requests in a journal, which may still be growing. */
export class RequestLog {
  readonly #entries: readonly Entry[];
  readonly #texts = new Map<string, string>();
  readonly #ids = new Map<string, string>();
  readonly #requests = new Map<number, Logged>();
  /** The latest request of each visit to an agent, by its key, of each agent, by its name, and of all. */
  readonly #latest = new Map<string | undefined, Logged>();
  /** By a message's id, or else by the key that its id ends with. */
  readonly #held = new Map<string, { readonly ref: MessageRef; readonly message: MessageInit }>();
  #read = 0;

  constructor(entries: readonly Entry[]) {
    this.#entries = entries;
  }

  /** The request that the entry with this `seq` holds, if it holds one. */
  at(seq: number): RecordedRequest | undefined {
    this.#catchUp();
    const logged = this.#requests.get(seq);
    if (!logged) return undefined;
    const messages: MessageInit[] = [];
    for (let link = logged.last; link; link = link.previous) messages.push(plainMessage(link.message));
    const [system, tools, settings] = PARTS.map((part) => this.#texts.get(logged[part])!);
    return { system, messages: messages.reverse(), tools: JSON.parse(tools), settings: JSON.parse(settings) };
  }

  /** Gives a request as it is to be recorded, and records first the texts that are new in it. */
  pack(scope: Scope, request: ModelRequest): PackedRequest {
    this.#catchUp();
    const { messages } = request;
    const own = this.#latest.get(scope.step.key) ?? this.#latest.get(scope.path.at(-1));
    const latest = this.#latest.get(undefined);
    const shared = sharedLength(own?.last, messages);
    const sharedWithLatest = latest === own ? 0 : sharedLength(latest?.last, messages);
    const [base, keep] = sharedWithLatest > shared ? [latest, sharedWithLatest] : [own, shared];

    const packed: { -readonly [Key in keyof PackedRequest]: PackedRequest[Key] } = {
      add: messages.slice(keep).map((message) => this.#refTo(message, scope.run.id)),
    };
    if (base) packed.after = base.seq;
    if (base && keep < (base.last?.length ?? 0)) packed.keep = keep;
    const ids = this.#idsOf(scope, [
      request.system,
      JSON.stringify(request.tools),
      JSON.stringify(settingsOf(request)),
    ]);
    for (const [index, part] of PARTS.entries()) if (ids[index] !== base?.[part]) packed[part] = ids[index];
    return packed;
  }

  #idsOf(scope: Scope, texts: readonly string[]): string[] {
    const added = texts.filter((text) => !this.#ids.has(text)).map((text) => [digest(text), text] as const);
    for (const [id, text] of added) this.#ids.set(text, id);
    const unrecorded = added.filter(([id]) => !this.#texts.has(id));
    if (unrecorded.length) scope.note({ type: "effect.prompt", data: { texts: unrecorded } });
    return texts.map((text) => this.#ids.get(text)!);
  }

  #refTo(message: MessageInit, runId: string): MessageRef {
    const { id = "" } = message;
    const held = this.#held.get(id) ?? this.#held.get(id.slice(runId.length));
    return held && isSame(held.message, message) ? held.ref : plainMessage(message);
  }

  #catchUp(): void {
    for (; this.#read < this.#entries.length; this.#read++) {
      const entry = this.#entries[this.#read] as Recorded;
      const { type, data, key, seq } = entry;
      if (type === "effect.prompt") { for (const [id, text] of data.texts) this.#texts.set(id, text); }
      if (type === "effect.asked") this.#unpack(entry, data.request);
      if (type === "model.completed" && data.detail?.request) this.#unpack(entry, data.detail.request);
      for (const [index, message] of heldMessages(entry).entries()) {
        this.#held.set(message.id ?? key, { ref: index ? [seq, index] : seq, message });
      }
    }
  }

  #unpack(
    { seq, key }: Recorded,
    { after, keep = Infinity, add, system, tools, settings }: PackedRequest,
  ): void {
    const base = this.#requests.get(after!)!;
    let last = base?.last;
    while (last && last.length > keep) last = last.previous;
    for (const ref of add) {
      last = { message: this.#messageAt(ref), length: (last?.length ?? 0) + 1, previous: last };
    }
    const logged = {
      seq,
      last,
      system: system ?? base.system,
      tools: tools ?? base.tools,
      settings: settings ?? base.settings,
    };
    this.#requests.set(seq, logged);
    for (const name of [stepKeyOf(key), pathOf(key).at(-1), undefined]) this.#latest.set(name, logged);
  }

  #messageAt(ref: MessageRef): MessageInit {
    if (typeof ref === "object" && "role" in ref) return ref;
    const [seq, index] = typeof ref === "number" ? [ref, 0] : ref;
    return heldMessages(this.#entries[seq - 1] as Recorded)[index];
  }
}

/** How many messages a chain and a list have in common at their start. */
function sharedLength(last: Chain | undefined, messages: readonly MessageInit[]): number {
  let shared = last?.length ?? 0;
  for (let link = last; link; link = link.previous) {
    if (!isSame(link.message, messages[link.length - 1])) shared = link.length - 1;
  }
  return shared;
}

function plainMessage({ role, content, toolCalls, toolCallId, toolName, isError }: MessageInit): MessageInit {
  const result = toolCallId !== undefined && { toolCallId, toolName };
  return { role, content, ...toolCalls && { toolCalls }, ...result, ...isError && { isError } };
}

function settingsOf({ settings, toolChoice }: Asked): JsonObject {
  const { apiKey: _apiKey, baseUrl: _baseUrl, ...rest } = settings;
  return (toolChoice ? { ...rest, toolChoice } : rest) as JsonObject;
}
