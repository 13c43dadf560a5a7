import * as fc from "fast-check";
import { ODD, pathsIn } from "../support/damage.ts";

const WORDS = [
  ..."\n\r\t \0\x1a\u00a0\u2028\ufeff\ud83d\"'`\\{}[]()<>:,.;#$%&*-+=/|!?0éß合",
  ...["", "😀", "\r\n", "__proto__", "constructor", "toString", "null", "-1", "1e999", "9007199254740993"],
];
const VALUES = [
  ...[...ODD, true, 1.5, "7", "toString", [null], [7], ["a"], { toString: 1 }].map((odd) =>
    JSON.stringify(odd)
  ),
  '{"__proto__":{"polluted":true}}',
  '{"constructor":{"prototype":{"polluted":true}}}',
  "1e999",
];
/** Enough characters to overflow a stack, and to make quadratic work stand out. */
export const STRETCH = 60_000;
const HOLE = "\0hole";

type Edit = (text: string) => string;

/** Copies of the seeds with up to four edits. With `long`, one in twenty also has a piece repeated very often. */
export function mutations(seeds: string[], words: string[], long: boolean): fc.Arbitrary<string> {
  // fast-check favours small numbers, which would leave the end of a seed alone.
  const place = fc.noBias(fc.nat(2 ** 20));
  const word = fc.oneof(fc.constantFrom(...WORDS), fc.constantFrom("", ...words));
  const value = fc.constantFrom(undefined, ...VALUES, ...words.map((word) => JSON.stringify(word)));
  const edit = fc.oneof(
    fc.tuple(place, fc.nat(3), word).map(([at, cut, word]) => splice(at, cut, () => word)),
    fc.tuple(place, fc.nat(40), fc.nat(2)).map(([at, cut, n]) => splice(at, cut, (piece) => piece.repeat(n))),
    fc.tuple(place, word).map(([at, word]) => swapWord(at, word)),
    fc.tuple(place, place).map(([from, to]) => copyLine(from, to)),
    { arbitrary: fc.tuple(place, place, value).map((args) => swapValue(...args)), weight: 4 },
  );
  const stretch = fc.tuple(place, fc.nat(2), word)
    .map(([at, cut, word]) => splice(at, cut, (piece) => "".padEnd(STRETCH, (piece + word).slice(0, 5))));
  const last = fc.oneof(
    { arbitrary: fc.constant<Edit>((text) => text), weight: 19 },
    { arbitrary: stretch, weight: long ? 1 : 0 },
  );
  return fc.tuple(fc.constantFrom(...seeds), fc.array(edit, { maxLength: 4 }), last)
    .map(([seed, edits, last]) => [...edits, last].reduce((text, edit) => edit(text), seed));
}

function splice(place: number, length: number, replace: (piece: string) => string): Edit {
  return (text) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + replace(text.slice(at, at + length)) + text.slice(at + length);
  };
}

function swapWord(place: number, word: string): Edit {
  return (text) => {
    const parts = text.split(/\b/);
    return parts.length ? parts.with(place % parts.length, word).join("") : word;
  };
}

function copyLine(from: number, to: number): Edit {
  return (text) => {
    const lines = text.split("\n");
    return lines.toSpliced(to % lines.length, 0, lines[from % lines.length]).join("\n");
  };
}

/** Replaces or removes a value in a line of JSON, which stays JSON and so gets past the syntax. */
function swapValue(linePlace: number, place: number, json: string | undefined): Edit {
  return (text) => {
    const lines = [...text.matchAll(/[{[].*[}\]]$/gm)];
    try {
      const { 0: line, index } = lines[linePlace % lines.length];
      const data = JSON.parse(line);
      const paths = pathsIn(data);
      const path = paths[place % paths.length];
      path.slice(0, -1).reduce((each, key) => each[key], data)[path.at(-1)] = json && HOLE;
      const swapped = JSON.stringify(data).replace(JSON.stringify(HOLE), () => json);
      return text.slice(0, index) + swapped + text.slice(index + line.length);
    } catch {
      return swapWord(place, json ?? "")(text);
    }
  };
}
