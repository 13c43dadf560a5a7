import { RequestLog } from "../../actors/agent/model/request_log.ts";
import type { Entry, NewRun } from "../../core/contracts/store.ts";
import { messageOf, StoreError } from "../../core/data/errors.ts";
import { ENDINGS, type Recorded } from "../../core/journal/entries.ts";
import { Projection } from "../../core/journal/projection.ts";
import { entriesIn, FORMAT } from "../../core/upgrade/mod.ts";
import { isRecord } from "../../core/util/json.ts";
import { fromWire, toWire } from "../../core/util/wire.ts";
import { inputOf, type StoredRun } from "../driver/create_run.ts";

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
  const named = [id, name, userId ?? "", createdAt].every((field) => typeof field === "string");
  if (header.version >= 1 && named && Number.isInteger(header.entries)) return header;
  throw unreadable("its header is damaged");
}

function checkRecord(stored: StoredRun, version: number): StoredRun {
  const { entries } = stored;
  const input = entries[0]?.type === "run.started" && inputOf(stored);
  const { message, variables } = Object(input);
  const opens = isRecord(variables) && (typeof message === "string" || Array.isArray(message));
  if (!opens) throw unreadable("it does not open with the run's start");
  const ending = endingIn(entries);
  if (ending && `run.${ending.data.result?.status}` !== ending.type) {
    throw unreadable("its result is damaged");
  }
  try {
    const upgraded = entriesIn(version, stored.run.id, entries);
    new Projection(stored.run.id, upgraded);
    new RequestLog(upgraded).at(upgraded.length);
    return { ...stored, entries: upgraded };
  } catch (cause) {
    throw unreadable(`an entry lacks a field (${messageOf(cause)})`);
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
  return [time, type, key, hash].every((field) => typeof field === "string") && isRecord(data);
}

function unreadable(why: string): StoreError {
  return new StoreError(`Cannot read the export: ${why}. Export the run again.`);
}
