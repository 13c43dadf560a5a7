import type { Figure } from "../figure.ts";
import { number, paragraphs, table, verdict } from "./table.ts";

export function featureTable(feature: string, figures: readonly Figure[]): string {
  const rows = figures.map(({ name, value, unit, target = "", met }) => [
    name,
    // JSON has no NaN, so a figure that could not be taken arrives as null.
    Number.isFinite(value) ? `${number(value)}${unit === "×" ? "" : " "}${unit}` : "not measured",
    target,
    met === undefined ? "" : verdict(met),
  ]);
  const title = feature[0].toUpperCase() + feature.slice(1);
  return paragraphs(`### ${title}`, table(["Figure", "Value", "Target", "Result"], rows));
}
