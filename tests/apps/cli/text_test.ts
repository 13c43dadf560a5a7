import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Pastes } from "../../../apps/cli/terminal/pastes.ts";
import { Prose } from "../../../apps/cli/terminal/prose.ts";
import { clip, safeJson, widthOf } from "../../../apps/cli/terminal/text.ts";

const pieces = (text: string, size: number) => text.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [];

/** What a terminal shows once it has obeyed each move to the left, with the erasing after it. */
function typeset(text: string, size: number, width: number) {
  const prose = new Prose(() => width);
  const written = pieces(text, size).map((piece) => prose.add(piece)).join("");
  // deno-lint-ignore no-control-regex
  const parts = written.split(/\x1b\[(\d+)D\x1b\[K/);
  return parts.reduce((shown, part, at) => at % 2 ? shown.slice(0, -Number(part)) : shown + part).replace(
    / +$/gm,
    "",
  );
}

Deno.test("streamed prose keeps its words and fits its rows, however it is cut into pieces", () => {
  const words = fc.array(fc.stringMatching(/^[a-z]{1,12}$/), { minLength: 1, maxLength: 40 });
  fc.assert(
    fc.property(words, fc.integer({ min: 1, max: 30 }), (words, size) => {
      const shown = typeset(words.join(" "), size, 20);
      assert.deepEqual(shown.split(/\s/), words);
      assert.ok(shown.split("\n").every((row) => row.length < 20));
      assert.equal(shown, typeset(words.join(" "), 1000, 20));
    }),
    { seed: 1 },
  );
});

Deno.test("a list item hangs under its bullet, and code, JSON and links are not broken", () => {
  assert.equal(typeset("- one two three four", 3, 12), "- one two\n  three\n  four");
  for (
    const text of [
      "```\nlet a = 1 + 2 + 3 + 4;\n```",
      '{"a": "one two three four"}',
      "https://example.com/a/b/c",
    ]
  ) {
    assert.equal(typeset(text, 3, 12), text);
  }
});

Deno.test("a paste comes back whole, wherever the input is cut", () => {
  const typed = "a \x1b[200~one\r\n\t$& two\x1b[201~ b \x1b[200~short\x1b[201~";
  for (let size = 1; size <= typed.length; size++) {
    const pastes = new Pastes();
    const line = pieces(typed, size).map((piece) => pastes.read(piece)).join("");
    assert.deepEqual([line, pastes.unfold(line)], [
      "a [paste 1: 2 lines] b short",
      "a one\n\t$& two b short",
    ]);
  }
});

Deno.test("JSON for a terminal shows what would hide or reorder text, and still parses", () => {
  const value = { to: "\u202egpj.exe\x9b\x1b\u200b" };
  assert.match(safeJson(value), /^[ -~]+$/);
  assert.deepEqual(JSON.parse(safeJson(value)), value);
});

Deno.test("an emoji takes two columns, and is never cut apart", () => {
  for (const emoji of ["👩‍👩‍👧‍👦", "🇳🇴", "👍🏽", "❤️", "1️⃣"]) {
    assert.deepEqual([widthOf(emoji), clip(emoji.repeat(3), 6), clip(emoji.repeat(3), 5)], [
      2,
      emoji.repeat(3),
      `${emoji}${emoji}…`,
    ]);
  }
});

Deno.test("a line is cut by the columns that its characters take", () => {
  assert.deepEqual([clip("日本語の文章", 7), clip("short", 5), widthOf("e\u0301🙂")], [
    "日本語…",
    "short",
    3,
  ]);
});
