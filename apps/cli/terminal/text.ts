// deno-lint-ignore-file no-control-regex
const COLOURS = /\x1b\[[\d;]*m/g;
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
/** These reorder or hide text, so that a line reads as something that it is not. */
const DECEPTIVE = /[\u200b\u2028-\u202e\u2066-\u2069]/g;
const WIDE =
  /^[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\u{20000}-\u{3fffd}]/u;
const WITHOUT_WIDTH = /^[\p{Mark}\p{Format}]/u;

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
  let width = 0;
  for (const character of line.replace(COLOURS, "")) width += columnsOf(character);
  return width;
}

/** Cuts a line with no colours to a width, and marks the cut. */
export function clip(line: string, width: number): string {
  if (widthOf(line.slice(0, 4 * width + 4)) <= width) return line;
  let kept = "";
  let room = width - 1;
  for (const character of line) {
    room -= columnsOf(character);
    if (room < 0) break;
    kept += character;
  }
  return width > 0 ? `${kept}…` : "";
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

function columnsOf(character: string): number {
  if (character < "\u0300") return 1;
  if (WITHOUT_WIDTH.test(character)) return 0;
  return WIDE.test(character) ? 2 : 1;
}
