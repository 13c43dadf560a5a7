import type { AnswerCommand, Command, MessageCommand, SignalCommand } from "../contracts/command.ts";
import type { Answer, Wait } from "../data/result.ts";
import type { EntryData, Site, Steering } from "../journal/entries.ts";
import type { Journal } from "../journal/journal.ts";
import { messageKey } from "../journal/keys.ts";
import { isForAPerson, WAITS } from "./wait_kinds.ts";

/** How a wait ends, and since when that has been so, in epoch milliseconds. */
export interface Resolution {
  readonly at: number;
  readonly entry: EntryData<"wait.ended">;
}

/** The commands that a run's owner has read, until the run uses them. */
export class Inbox {
  /** How many it has read, of all that the run was ever sent. */
  count = 0;
  /** When the latest read began. Waits expire by this clock, so that a command sent in time is never missed. */
  #readAt = 0;
  readonly #journal: Journal;
  readonly #answers = new Map<string, AnswerCommand | "expired">();
  readonly #signals = new Map<string, SignalCommand[]>();
  #messages: MessageCommand[] = [];
  /** The agent that each message is promised to, by the message's id. */
  readonly #readers = new Map<string, Site>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  receive(commands: readonly Command[], readAt: number): void {
    this.count += commands.length;
    this.#readAt = Math.max(this.#readAt, readAt);
    for (const { origin: _origin, ...command } of commands) {
      if (this.#journal.projection.usedCommands.has(command.id)) continue;
      if (command.type === "answer") this.#answers.set(command.id, command);
      if (command.type === "expiry") this.#answers.set(command.id, "expired");
      if (command.type === "message") this.#messages.push(command);
      if (command.type === "signal") this.#signalsNamed(command.name).push(command);
    }
  }

  /** Drops what another process has used since it was received. */
  dropUsed(): void {
    const isLeft = ({ id }: Command): boolean => !this.#journal.projection.usedCommands.has(id);
    this.#messages = this.#messages.filter(isLeft);
    for (const [name, signals] of this.#signals) this.#signals.set(name, signals.filter(isLeft));
  }

  /** The messages that no agent has been given. */
  get messages(): readonly MessageCommand[] {
    return this.#messages;
  }

  /** Records each new message, which tells its sender that it is taken, and by which agent if that is known. */
  acknowledge(reader?: Site): void {
    if (this.#journal.isClosed) return;
    const { received } = this.#journal.projection;
    for (const { id, message } of this.#messages) {
      const key = messageKey(id);
      if (received.has(key)) continue;
      received.set(key, message);
      if (reader) this.#readers.set(id, reader);
      const data = { message, ...reader && { readBy: reader.path } };
      this.#journal.note({ key, path: [] }, { type: "message.received", data });
    }
  }

  /** The messages that an agent is to read: all but those that are promised to another which is still at work. */
  messagesFor(reader: Site, isAtWork: (key: string) => boolean): MessageCommand[] {
    return this.#messages.filter(({ id }) => {
      const { key = reader.key } = this.#readers.get(id) ?? {};
      return key === reader.key || !isAtWork(key);
    });
  }

  takeMessages(reader: Site, taken: readonly MessageCommand[]): Steering[] {
    this.acknowledge(reader);
    this.#messages = this.#messages.filter((message) => !taken.includes(message));
    return taken.map(({ type: _type, ...steering }) => steering);
  }

  /** What ends a wait, if anything does yet. Nothing is used up until `take`. */
  resolutionOf(wait: Wait): Resolution | undefined {
    const expiresAt = wait.expiresAt ? Date.parse(wait.expiresAt) : Infinity;
    const shared = this.#journal.projection.alsoSignalled.get(wait.id);
    if (shared !== undefined) return resolution(wait, 0, { approved: true, value: shared });
    const signal = this.#signalFor(wait);
    if (signal && signal.sentAt <= expiresAt) {
      const detail = { command: signal.id, ...signal.key !== undefined && { published: true as const } };
      return resolution(wait, signal.sentAt, { approved: true, value: signal.payload }, { detail });
    }
    const answer = this.#answers.get(wait.id);
    if (typeof answer === "object") {
      const { attachments, variables } = answer;
      return resolution(
        wait,
        0,
        answer,
        (attachments || variables) && { detail: { attachments, variables } },
      );
    }
    // A person's answer could still be on its way, so only the command that shuts it out ends such a wait.
    if (answer || (!isForAPerson(wait) && expiresAt <= this.#readAt)) {
      return resolution(wait, expiresAt, WAITS[wait.kind].onExpiry!, { expired: true });
    }
  }

  take(wait: Wait, { entry }: Resolution): void {
    this.#answers.delete(wait.id);
    if (!entry.data.detail?.command) return;
    const signals = this.#signalsNamed(WAITS[wait.kind].signalOf!(wait));
    signals.splice(signals.indexOf(this.#signalFor(wait)!), 1);
  }

  #signalFor(wait: Wait): SignalCommand | undefined {
    const name = WAITS[wait.kind].signalOf?.(wait);
    const signals = name === undefined ? [] : this.#signalsNamed(name);
    return signals.find(({ waitId }) => waitId === wait.id) ??
      signals.find(({ waitId, key = wait.signalKey }) => waitId === undefined && key === wait.signalKey);
  }

  #signalsNamed(name: string): SignalCommand[] {
    if (!this.#signals.has(name)) this.#signals.set(name, []);
    return this.#signals.get(name)!;
  }
}

function resolution(
  { id, tool }: Wait,
  at: number,
  { approved, reason, by, arguments: args, value }: Answer,
  rest?: Partial<Resolution["entry"]["data"]>,
): Resolution {
  const given = { ...args && { arguments: args }, ...value !== undefined && { value } };
  const data = { id, tool, approved, reason: reason ?? null, by: by ?? null, ...given, ...rest };
  return { at, entry: { type: "wait.ended", data } };
}
