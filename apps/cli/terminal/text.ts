// deno-lint-ignore-file no-control-regex
import stringWidth from "string-width";

const COLOURS = /\x1b\[[\d;]*m/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** These reorder or hide text, so that a line reads as something that it is not. */
const DECEPTIVE = /[\u200b\u2028-\u202e\u2066-\u2069]/g;

/** Removes whatever a terminal would obey rather than show. Line breaks and tabs stay. */
export function safe(text: string): string {
  return text.replace(COLOURS, "").replace(CONTROLS, "");
}

/** Safe text on one line. */
export function oneLine(text: string): string {
  return safe(text).replace(DECEPTIVE, "").replace(/\s+/g, " ").trim();
}

/** Spells out what `safe` and `oneLine` would remove, for text that a person must see all of. */
export function revealed(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(CONTROLS, escape).replace(DECEPTIVE, escape);
}

/** JSON that is safe in a terminal, and parses to exactly the value. */
export function safeJson(value: unknown): string {
  return revealed(JSON.stringify(value));
}

/** The columns that a line takes. Colours take none. */
export function widthOf(line: string): number {
  // string-width gives a tab none. Its true width depends on where it stands.
  return stringWidth(line.replaceAll("\t", " "));
}

/** Cuts a line with no colours to a width, and marks the cut. */
export function clip(line: string, width: number): string {
  if (line.length <= width && widthOf(line) <= width) return line;
  let kept = "";
  let used = 0;
  for (const { segment } of new Intl.Segmenter().segment(line)) {
    used += widthOf(segment);
    if (used > width) return width > 0 ? `${kept}…` : "";
    if (used < width) kept += segment;
  }
  return line;
}

/** Breaks a line between words, so that each part fits a width. An empty line has no parts. */
export function wrap(line: string, width: number, joint = " "): string[] {
  const lines: string[] = [];
  for (const word of line.split(joint).filter(Boolean)) {
    if (lines.length && widthOf(lines.at(-1) + joint + word) <= width) {
      lines[lines.length - 1] += joint + word;
    } else lines.push(word);
  }
  return lines;
}

/** Fills a line with spaces up to a width. */
export function pad(line: string, width: number, align: "left" | "right" = "left"): string {
  const spaces = " ".repeat(Math.max(0, width - widthOf(line)));
  return align === "left" ? line + spaces : spaces + line;
}

/** A word as it must be typed in a shell. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${oneLine(word).replaceAll("'", "'\\''")}'`;
}
