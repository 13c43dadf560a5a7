// A model reads a file with no byte-order mark, and with every line ending in \n. It writes in the same way,
// so these functions put its text into the file's own form.

const MARK = /^\uFEFF*/;
const LINE_END = /\r\r?\n|\r|\n/g;

/** The text as a model reads it. */
export function plain(text: string): string {
  return text.replace(MARK, "").replace(LINE_END, "\n");
}

/** All of a file's text, replaced. */
export function overwrite(text: string, content: string): string {
  return text ? markOf(text) + withLineEndsOf(text, content.replace(MARK, "")) : content;
}

/** The text with its one `oldText` replaced. Everything around that stays as it is. */
export function replaceOnce(text: string, oldText: string, newText: string): string {
  const whole = plain(text);
  const wanted = plain(oldText);
  if (!wanted) throw new Error("old_text is empty");
  const start = whole.indexOf(wanted);
  if (start < 0) throw new Error("old_text is not in it. Read the file, and copy the text exactly");
  if (whole.includes(wanted, start + 1)) {
    throw new Error("old_text is in it more than once. Include more of the text around it");
  }
  const before = text.slice(0, offsetIn(text, start));
  const after = text.slice(offsetIn(text, start + wanted.length));
  return before + withLineEndsOf(text, newText) + after;
}

/** The lines of `before` that differ in `after`, and how many characters around them the two share. */
export function changedLines(before: string, after: string): { head: number; text: string; tail: number } {
  const [old, now] = [before, after].map((text) => text.split(/(?<=\n)/));
  const most = Math.min(old.length, now.length);
  let first = 0;
  while (first < most && old[first] === now[first]) first++;
  let last = 0;
  while (first + last < most && old.at(-1 - last) === now.at(-1 - last)) last++;
  const head = old.slice(0, first).join("").length;
  const text = old.slice(first, old.length - last).join("");
  return { head, text, tail: before.length - head - text.length };
}

function markOf(text: string): string {
  return MARK.exec(text)![0];
}

/** Where a position in `plain(text)` lies in `text`. */
function offsetIn(text: string, plainOffset: number): number {
  let offset = plainOffset + markOf(text).length;
  for (const { 0: end, index } of text.matchAll(LINE_END)) {
    if (index >= offset) break;
    offset += end.length - 1;
  }
  return offset;
}

/** Gives `added` the line end that is commonest in `text`. */
function withLineEndsOf(text: string, added: string): string {
  const counts = new Map<string, number>();
  for (const [end] of text.matchAll(LINE_END)) counts.set(end, (counts.get(end) ?? 0) + 1);
  const [commonest] = [...counts].sort((a, b) => b[1] - a[1]);
  return commonest ? added.replace(LINE_END, commonest[0]) : added;
}
