import type { Content } from "../../../mod.ts";
import type { Wire } from "./wire.ts";

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function formatCost(usd: number | null): string {
  return usd === null
    ? "price unknown"
    : `$${usd >= 1 || usd === 0 ? usd.toFixed(2) : usd.toFixed(usd < 1e-4 ? 6 : 4)}`;
}

export function formatTime(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export function plainText(content: Wire<Content>): string {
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
