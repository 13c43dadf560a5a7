import { RequestLog } from "../../actors/agent/model/request_log.ts";
import type { Entry, NewRun } from "../../core/contracts/store.ts";
import { StoreError } from "../../core/data/errors.ts";
import { WAITS } from "../../core/engine/wait_kinds.ts";
import { ENDINGS, type Recorded } from "../../core/journal/entries.ts";
import { toEvent } from "../../core/journal/event_view.ts";
import { withWholeResults } from "../../core/journal/projection.ts";
import { entriesIn, FORMAT } from "../../core/upgrade/mod.ts";
import { isRecord } from "../../core/util/json.ts";
import { fromWire, toWire } from "../../core/util/wire.ts";
import { inputOf, previewOf, type StoredRun } from "../driver/create_run.ts";

const KIND = "troupe.run";
/** An export is read whole, and a longer one would not fit in a string on every runtime. */
const LONGEST = 2 ** 28;

/** The first line of an export. The count is what tells a file that was cut between two lines. */
interface Header {
  readonly format: string;
  readonly version: number;
  readonly run: NewRun;
  readonly entries: number;
}

export function writeArchive(
  { run: { id, name, userId, sessionId, createdAt }, entries }: StoredRun,
): string {
  const run = { id, name, userId, sessionId, createdAt };
  const header: Header = {
    format: KIND,
    version: FORMAT,
    run,
    entries: entries.length,
  };
  return [header, ...entries].map((line) => `${JSON.stringify(toWire(line))}\n`).join("");
}

export function checkArchiveSize(size: number): void {
  if (size > LONGEST) throw new StoreError(`Cannot read the export: it is over ${LONGEST / 2 ** 20} MiB.`);
}

export function readArchive(text: string): StoredRun {
  checkArchiveSize(text.length);
  readHeader(/^\s*([^\r\n]*)/.exec(text)![1].trim());
  const lines = text.split(/\r\n?|\n/).map((line, index) => ({ number: index + 1, text: line.trim() }));
  const [first, ...rest] = lines.filter(({ text }) => text);
  const { run, version, entries: count } = readHeader(first?.text ?? "");
  const entries = rest.map(({ number, text }, index) => {
    const entry = parse(text);
    if (isEntry(entry) && entry.seq === index + 1) return entry;
    const last = entry === undefined && index + 1 === rest.length;
    throw unreadable(last ? `it is cut off in line ${number}` : `line ${number} is not entry ${index + 1}`);
  });
  if (entries.length < count) {
    throw unreadable(`it is cut off after ${entries.length} of its ${count} entries`);
  }
  if (entries.length > count) throw unreadable(`it has ${entries.length} entries, and should have ${count}`);
  return checkRecord({ run, entries }, version);
}

/** The entry with which the run's last owner left it, unless it was still under way. */
export function endingIn(entries: readonly Entry[]): (Recorded & { type: "run.completed" }) | undefined {
  const last = entries.at(-1)!;
  return ENDINGS.includes(last.type) ? last as Recorded & { type: "run.completed" } : undefined;
}

function readHeader(line: string): Header {
  const header = Object(parse(line)) as Header;
  if (header.format !== KIND) throw unreadable("its first line is not the header of an exported run");
  if (header.version > FORMAT) {
    throw new StoreError(
      `The export has format ${header.version}, which is newer than this version reads (${FORMAT}). Upgrade Troupe.`,
    );
  }
  const { id, name, userId, createdAt } = Object(header.run);
  const named = areTexts([id, name, userId ?? "", createdAt]);
  if (header.version >= 1 && named && Number.isInteger(header.entries)) return header;
  throw unreadable("its header is damaged");
}

function checkRecord(stored: StoredRun, version: number): StoredRun {
  const { entries } = stored;
  const input = entries[0]?.type === "run.started" && inputOf(stored);
  const { message, variables, labels = {} } = Object(input);
  const opens = isRecord(variables) && (typeof message === "string" || Array.isArray(message)) &&
    isRecord(labels) && areTexts(Object.values(labels));
  if (!opens) throw unreadable("it does not open with the run's start");
  const ending = endingIn(entries);
  const { status, waiting } = Object(ending?.data.result);
  if (
    ending &&
    !(status === ending.type.slice("run.".length) && Array.isArray(waiting) && waiting.every(isWait))
  ) {
    throw unreadable("its result is damaged");
  }
  try {
    const upgraded = entriesIn(version, stored.run.id, entries);
    // What would trip up a reader must show now, before a store has the run.
    for (const entry of withWholeResults(stored.run.id, upgraded)) toEvent(stored.run.id, entry);
    previewOf(inputOf(stored));
    new RequestLog(upgraded).at(upgraded.length);
    return { ...stored, entries: upgraded };
  } catch (cause) {
    throw unreadable("an entry lacks a field, or has one of the wrong type", cause);
  }
}

function parse(line: string): unknown {
  try {
    return fromWire(JSON.parse(line));
  } catch {
    return undefined;
  }
}

function isEntry(value: unknown): value is Entry {
  const { time, type, key, hash = "", data } = Object(value);
  return areTexts([time, type, key, hash]) && isRecord(data);
}

/** Whether it has what a store files a wait by. */
function isWait(value: unknown): boolean {
  const { id, kind, signal = "", signalKey = "", provider = "", expiresAt } = Object(value);
  return areTexts([id, kind, signal, signalKey, provider, expiresAt ?? ""]) && Object.hasOwn(WAITS, kind) &&
    !(expiresAt && Number.isNaN(Date.parse(expiresAt)));
}

function areTexts(fields: readonly unknown[]): boolean {
  return fields.every((field) => typeof field === "string");
}

function unreadable(why: string, cause?: unknown): StoreError {
  return new StoreError(`Cannot read the export: ${why}. Export the run again.`, { cause });
}
