import { HttpError } from "./errors.ts";

/** Deeper JSON would overflow the stack of whatever copies or writes it. */
const DEEPEST = 100;
/** A body of tiny values takes a hundred times its size in memory, once it is parsed and checked. */
export const MOST_VALUES = 100_000;

export const [QUOTE, BACKSLASH, COMMA, LIST, LIST_END, OBJECT, OBJECT_END] = new TextEncoder().encode(
  '"\\,[]{}',
);

/** Refuses JSON that is too costly to parse, and so reads its bytes. It counts the values of any other. */
export function checkShape(json: Uint8Array): number {
  let depth = 0;
  let values = 0;
  let isInText = false;
  for (let index = 0; index < json.length; index++) {
    const byte = json[index];
    if (byte === QUOTE) isInText = !isInText;
    else if (byte === BACKSLASH) index++;
    else if (isInText) continue;
    else if (byte === LIST_END || byte === OBJECT_END) depth--;
    else if (byte === LIST || byte === OBJECT || byte === COMMA) {
      if (byte !== COMMA && ++depth > DEEPEST) {
        throw new HttpError(422, "invalid_request", `The body is nested more than ${DEEPEST} levels deep.`);
      }
      if (++values > MOST_VALUES) {
        throw new HttpError(413, "too_large", "The body is over the limit of 100,000 values.");
      }
    }
  }
  return values;
}
