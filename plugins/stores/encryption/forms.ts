// The encrypted form of each kind of content. It has the shape that a store expects, with only what a store needs
// left plain. Content from before the store was encrypted is read as it is.

import type { Command, Entry, Recoding, SessionRecord } from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import type { RunResult } from "../../../core/data/result.ts";
import { SESSION_KEY } from "../../../core/journal/keys.ts";
import { deepFreeze } from "../../../core/util/json.ts";
import { keyIdIn } from "./key.ts";
import type { Keyring } from "./keyring.ts";
import { isRecordText } from "./record.ts";

/** Holds the ciphertext in an object. */
const BOX = "~sealed";

type History = { readonly result?: { readonly messages?: readonly Message[] } };
type Boxed = [key: string, data: object, hash?: string];

export interface Forms {
  readonly sealed: Recoding;
  readonly opened: Recoding;
}

export function formsOf(keyring: Keyring): Forms {
  // Every run of a session records its history again, and a store keeps equal messages once. So a message that
  // comes back must get the ciphertext that it had.
  const sealedOf = new WeakMap<Message, Message>();
  const openedOf = new WeakMap<Message, Message>();

  const box = (value: unknown): { [BOX]: string } => ({ [BOX]: keyring.seal(value) });

  function unbox<Value>(value: Value): Value {
    const sealed = sealedIn(value);
    return sealed === undefined ? value : keyring.open(sealed);
  }

  const sealed: Recoding = {
    text: (text) => keyring.seal(text),
    cursor: (value) => keyring.seal(value),
    command: (command) => ({ id: command.id, ...box(command) }) as unknown as Command,
    result: (result) => ({ status: result.status, waiting: [], ...box(result) }) as unknown as RunResult,

    message(message): Message {
      const form = sealedOf.get(message) ?? Object.freeze(box(message)) as unknown as Message;
      if (Object.isFrozen(message)) sealedOf.set(message, form);
      return form;
    },

    entry({ seq, time, type, key, data, hash }): Entry {
      const history = key === SESSION_KEY ? historyIn(data) : undefined;
      const boxed: Boxed = [key, history ? withHistory(data, []) : data];
      if (hash !== undefined) boxed.push(hash);
      return history
        ? { seq, time, type, key, data: withHistory(box(boxed), history.map(sealed.message)) }
        : { seq, time, type, key: "", data: box(boxed) };
    },

    session({ id, userId, tenant, lastRunId, updatedAt, messages, ...rest }): SessionRecord {
      const plain = { id, userId, tenant, lastRunId, updatedAt };
      return { ...plain, summary: null, messages: messages.map(sealed.message), doubts: [box(rest)] };
    },
  };

  const opened: Recoding = {
    // A user's own words may look encrypted.
    text: (text) => keyring.has(keyIdIn(text) ?? "") ? keyring.open(text) : text,
    cursor: (value) => keyIdIn(value) ? keyring.open(value) : value,
    command: unbox,
    result: unbox,

    message(form): Message {
      const text = sealedIn(form);
      if (text === undefined) return form;
      const message = openedOf.get(form) ?? deepFreeze(keyring.open<Message>(text));
      openedOf.set(form, message);
      if (keyring.isCurrent(text)) sealedOf.set(message, form);
      return message;
    },

    entry(entry): Entry {
      const text = sealedIn(entry.data);
      const [key, own, hash] = text ? keyring.open<Boxed>(text) : [entry.key, entry.data, entry.hash];
      // While a store is being encrypted, a shared history may be so already, and its entry not yet.
      const history = key === SESSION_KEY && historyIn(entry.data);
      const data = history ? withHistory(own, openAll(history)) : own;
      const { seq, time, type } = entry;
      if (data === entry.data) return entry;
      return hash === undefined ? { seq, time, type, key, data } : { seq, time, type, key, data, hash };
    },

    session(form): SessionRecord {
      const { doubts, ...plain } = form;
      const text = sealedIn(doubts?.[0]);
      const record = text ? { ...plain, ...keyring.open<object>(text) } : form;
      return { ...record, messages: openAll(form.messages) };
    },
  };

  function openAll(messages: readonly Message[]): readonly Message[] {
    return messages.some(sealedIn) ? Object.freeze(messages.map(opened.message)) : messages;
  }

  return { sealed, opened };
}

/** Each in turn. The record of the store's keys is no content, and stays as it is. */
export function composed(...all: readonly Recoding[]): Recoding {
  return {
    text: (text) => all.reduce((form, next) => next.text(form), text),
    cursor: (value) => isRecordText(value) ? value : all.reduce((form, next) => next.cursor(form), value),
    command: (command) => all.reduce((form, next) => next.command(form), command),
    result: (result) => all.reduce((form, next) => next.result(form), result),
    message: (message) => all.reduce((form, next) => next.message(form), message),
    entry: (entry) => all.reduce((form, next) => next.entry(form), entry),
    session: (record) => all.reduce((form, next) => next.session(form), record),
  };
}

function sealedIn(value: unknown): string | undefined {
  return (value as { [BOX]?: string } | undefined)?.[BOX];
}

function historyIn(data: History): readonly Message[] | undefined {
  return Array.isArray(data.result?.messages) ? data.result.messages : undefined;
}

function withHistory(data: object, messages: readonly Message[]): object {
  return { ...data, result: { ...(data as History).result, messages } };
}
