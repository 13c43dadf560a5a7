import { ConfigurationError, type Problem } from "../data/errors.ts";
import { isPlainObject } from "./json.ts";
import { suggest } from "./suggest.ts";
import { snakeCase } from "./wire.ts";

/**
 * The keys that an object may have. Each has `true`, or else the keys of the object, or of each object in the list,
 * that it holds. `*` stands for names of the user's choice.
 */
export interface KnownKeys {
  /** One key. */
  readonly [key: string]: true | KnownKeys;
}

/** Every key of a type, so that the compiler keeps the list complete. */
export type KeysOf<Type> = { readonly [Key in keyof Type]-?: true | KnownKeys };

/** An instance of a class is passed over, as its state cannot be told from a slip. So is a key with no value. */
export function unknownKeys(value: unknown, known: KnownKeys, path: Problem["path"] = []): Problem[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => unknownKeys(item, known, [...path, index]));
  if (!isPlainObject(value)) return [];
  return Object.keys(value).flatMap((key) => {
    const isListed = Object.hasOwn(known, key);
    const inner = isListed ? known[key] : known["*"];
    if (inner === true || value[key] === undefined) return [];
    if (inner) return unknownKeys(value[key], inner, [...path, isListed ? snakeCase(key) : key]);
    return [{ path, message: unknownKey(key, Object.keys(known)) }];
  });
}

function unknownKey(key: string, known: readonly string[]): string {
  // Records have `userId` and `sessionId`, where options have `user` and `session`.
  const hint = suggest(key.replace(/(?<=.)(Id|_id)$/, ""), known) || suggest(key, known);
  return `There is no key ${JSON.stringify(key)}.${hint || ` The keys are ${known.join(", ")}.`}`;
}

/** Throws a `ConfigurationError` that names each key of `value` which is not `known`. `what` says whose they are. */
export function requireKnownKeys(value: unknown, known: KnownKeys, what: string): void {
  const problems = unknownKeys(value, known, [what]);
  if (problems.length) throw new ConfigurationError(problems);
}
