import type { Letter, SignalLetter } from "../contracts/letter.ts";
import type { Answer, Wait } from "../data/result.ts";
import type { EntryData } from "./entries.ts";
import type { Journal } from "./journal.ts";

type MessageLetter = Letter & { readonly type: "message" };

/** How a wait ends, and since when that has been so, in epoch milliseconds. */
export interface Resolution {
  readonly at: number;
  readonly entry: EntryData<"approval.resolved">;
}

/** The letters that a run's owner has read, until the run uses them. */
export class Inbox {
  /** How many it has read, of all that the run was ever sent. */
  count = 0;
  /** When the latest read began. Waits expire by this clock, so that a letter sent in time is never missed. */
  #readAt = 0;
  readonly #journal: Journal;
  readonly #answers = new Map<string, Answer | "expired">();
  readonly #signals = new Map<string, SignalLetter[]>();
  #messages: MessageLetter[] = [];

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  receive(letters: readonly Letter[], readAt: number): void {
    this.count += letters.length;
    this.#readAt = Math.max(this.#readAt, readAt);
    for (const letter of letters) {
      if (this.#journal.summary.usedLetters.has(letter.id)) continue;
      if (letter.type === "answer") this.#answers.set(letter.id, letter);
      if (letter.type === "expiry") this.#answers.set(letter.id, "expired");
      if (letter.type === "message") this.#messages.push(letter);
      if (letter.type === "signal") this.#signalsNamed(letter.name).push(letter);
    }
  }

  /** The messages that no agent has been given. */
  get messages(): readonly MessageLetter[] {
    return this.#messages;
  }

  /** Records each new message, which tells its sender that an agent will read it. */
  acknowledge(): void {
    const { received } = this.#journal.summary;
    for (const { id, message } of this.#messages) {
      const key = messageKey(id);
      if (!received.has(key)) {
        this.#journal.note({ key, path: [] }, { type: "message.received", data: { message } });
      }
      received.add(key);
    }
  }

  takeMessages(): MessageLetter[] {
    this.acknowledge();
    return this.#messages.splice(0);
  }

  /** What ends a wait, if anything does yet. Nothing is used up until `take`. */
  resolutionOf(wait: Wait): Resolution | undefined {
    const expiresAt = wait.expiresAt ? Date.parse(wait.expiresAt) : Infinity;
    const [signal] = wait.signal === undefined ? [] : this.#signalsNamed(wait.signal);
    if (signal && signal.sentAt <= expiresAt) {
      return resolution(wait, signal.sentAt, { approved: true, value: signal.payload }, {
        detail: { letter: signal.id },
      });
    }
    const answer = this.#answers.get(wait.id);
    if (typeof answer === "object") return resolution(wait, 0, answer);
    // A person's answer could still be on its way, so only the letter that shuts it out ends such a wait.
    if (answer || (!isForAPerson(wait) && expiresAt <= this.#readAt)) {
      const reason = isForAPerson(wait) ? "Nobody answered in time." : undefined;
      return resolution(wait, expiresAt, { approved: wait.kind === "timer", reason }, { expired: true });
    }
  }

  take(wait: Wait, { entry }: Resolution): void {
    this.#answers.delete(wait.id);
    if (entry.data.detail?.letter) this.#signalsNamed(wait.signal!).shift();
  }

  #signalsNamed(name: string): SignalLetter[] {
    if (!this.#signals.has(name)) this.#signals.set(name, []);
    return this.#signals.get(name)!;
  }
}

export function messageKey(letterId: string): string {
  return `:message#${letterId}`;
}

export function isForAPerson({ kind }: Pick<Wait, "kind">): boolean {
  return kind !== "timer" && kind !== "signal";
}

function resolution(
  { id, tool }: Wait,
  at: number,
  { approved, reason, by, arguments: args, value }: Answer,
  rest?: Partial<Resolution["entry"]["data"]>,
): Resolution {
  const given = { ...args && { arguments: args }, ...value !== undefined && { value } };
  const data = { id, tool, approved, reason: reason ?? null, by: by ?? null, ...given, ...rest };
  return { at, entry: { type: "approval.resolved", data } };
}
