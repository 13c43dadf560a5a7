import type { MessageList } from "./message_lists.ts";

const MOST_CHARACTERS = 32 * 1024 * 1024;

/** The list last read for each session in use, so that a turn parses only the messages since. None goes stale. */
export class HistoryCache {
  /** The least recently read first. */
  readonly #lists = new Map<string, MessageList>();
  #size = 0;

  get(session: string | null): MessageList | undefined {
    return session === null ? undefined : this.#lists.get(session);
  }

  set(session: string, list: MessageList): void {
    this.delete(session);
    if (list.size > MOST_CHARACTERS) return;
    this.#lists.set(session, list);
    this.#size += list.size;
    while (this.#size > MOST_CHARACTERS) this.delete(this.#lists.keys().next().value!);
  }

  clear(): void {
    this.#lists.clear();
    this.#size = 0;
  }

  delete(session: string): void {
    this.#size -= this.#lists.get(session)?.size ?? 0;
    this.#lists.delete(session);
  }
}
