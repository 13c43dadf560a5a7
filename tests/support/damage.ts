import * as fc from "fast-check";

/** Values that have tripped parsers before. */
export const ODD = [
  "",
  " ",
  "__proto__",
  "constructor",
  "${X}",
  "\0",
  "\ud800",
  "/",
  -1,
  0,
  1e300,
  [],
  {},
  [[]],
  null,
];

export function pathsIn(value, path = []) {
  const members = typeof value === "object" && value ? Object.entries(value) : [];
  return members.flatMap(([key, member]) => [[...path, key], ...pathsIn(member, [...path, key])]);
}

/** Copies of good data with up to three values swapped for any JSON, or for one of `likely`. */
export function damaged(base, likely = []) {
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(...likely, ...ODD));
  const edit = fc.tuple(fc.constantFrom(...pathsIn(base)), junk);
  return fc.array(edit, { minLength: 1, maxLength: 3 }).map((edits) => {
    const data = structuredClone(base);
    for (const [path, value] of edits.sort(([a], [b]) => b.length - a.length)) {
      path.slice(0, -1).reduce((each, key) => each[key], data)[path.at(-1)] = structuredClone(value);
    }
    return data;
  });
}

/** Copies of a good text with up to three typing slips. */
export function mistyped(original: string, keys = "\n\t :-[]{}\"'#&*!|>?,\0é") {
  const slip = fc.tuple(fc.nat(original.length), fc.nat(3), fc.constantFrom("", ...keys));
  return fc.array(slip, { minLength: 1, maxLength: 3 }).map((slips) =>
    slips.reduce((text, [at, cut, typed]) => text.slice(0, at) + typed + text.slice(at + cut), original)
  );
}

/** What JavaScript says where code tripped over a value that it should have checked. */
export const CRASH =
  /Cannot (read|destructure|convert)( propert| undefined)|is not (a function|iterable)|call stack/;
