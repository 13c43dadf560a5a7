import type { Content } from "../../../mod.ts";

// Figures are written by the command line's own functions, so that both show the same.
export {
  age,
  counted,
  describeCost,
  describeUsage,
  dollars,
  duration,
  grouped,
  totalUsage,
} from "../../cli/terminal/units.ts";

const DAY_MS = 86_400_000;

/** The day in UTC, as `2030-01-31`, of a time or of one some days later. */
export function dayOf(time: string | number, later = 0): string {
  return new Date(new Date(time).getTime() + later * DAY_MS).toISOString().slice(0, 10);
}

/** It names its zone, which is the reader's unless one is given. */
export function formatTime(time: string | number, timeZone?: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long", timeZone });
}

/** A time for a list: without the year where that is this one. */
export function formatShortTime(time: string): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString(undefined, {
    year,
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
}

export function textOfJson(value: unknown, indent = 0): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Cuts the middle out, as long names mostly differ at their ends. */
export function shorten(name: string, length: number): string {
  const tail = Math.floor(length / 2);
  return name.length > length ? `${name.slice(0, length - tail - 1)}…${name.slice(-tail)}` : name;
}

/** The start of a random id, which opens its run too. An id that a person chose says something, and stays whole. */
export function shortId(runId: string): string {
  return /^[\da-f-]{32,}$/.test(runId) ? runId.slice(0, 8) : runId;
}

export function plainText(content: Content): string {
  if (typeof content === "string") return content;
  return content.map((part) => part.type === "text" ? part.text : `[${part.type}]`).join("\n");
}

/** Spells out the characters that hide or reorder text, so that what a person approves is what they read. */
export function reveal(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`,
  );
}
