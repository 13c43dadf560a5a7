import { ConfigurationError } from "../../core/data/errors.ts";

/** Refuses an unknown option. The library's own check also guesses what was meant, at a tenth of the client's size. */
export function allowOnly(known: readonly string[], options: object | undefined, verb: string): void {
  const [unknown] =
    Object.entries(options ?? {}).find(([key, value]) => value !== undefined && !known.includes(key)) ?? [];
  if (unknown === undefined) return;
  throw new ConfigurationError(
    `${verb}: There is no key ${JSON.stringify(unknown)}. The keys are ${known.join(", ")}.`,
  );
}
