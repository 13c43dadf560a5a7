import { distance } from "fastest-levenshtein";

/** ` Did you mean "x"?` for the nearest of `known`, or nothing where none is near. */
export function suggest(name: string, known: Iterable<string>): string {
  let nearest: string | undefined;
  let least = Math.max(2, Math.floor(name.length / 3)) + 1;
  for (const candidate of known) {
    const apart = distance(name.toLowerCase(), candidate.toLowerCase());
    if (apart < least) [nearest, least] = [candidate, apart];
  }
  return nearest === undefined ? "" : ` Did you mean "${nearest}"?`;
}
