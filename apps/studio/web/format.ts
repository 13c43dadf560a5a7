import type { Content } from "../../../mod.ts";
import type { Wire } from "./wire.ts";

export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 3_600_000 ? `${(ms / 60_000).toFixed(1)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

export function formatCost(usd: number | null): string {
  if (usd === null) return "price unknown";
  const isWholeCents = usd >= 1 || usd === Number(usd.toFixed(2));
  return `$${usd.toFixed(isWholeCents ? 2 : usd < 1e-4 ? 6 : 4)}`;
}

export function formatTime(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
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

export function formatSpend(
  { calls, tokens, cost }: { calls: number; tokens: number; cost: number | null },
): string {
  return `${plural(calls, "model call")} · ${plural(tokens, "token")} · ${formatCost(cost)}`;
}

export function textOfJson(value: unknown, indent = 0): string {
  return typeof value === "string" ? value : JSON.stringify(value, null, indent);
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
