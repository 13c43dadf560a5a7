import type { RunQuery } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { RunFilter } from "./runs.ts";
import { withUserId } from "./user_filter.ts";

/** A filter as stores take it. */
export function runQueryOf(filter: RunFilter): RunQuery {
  return { ...withUserId(filter), since: isoTime(filter.since), until: isoTime(filter.until) };
}

/** A time as stores compare it. */
export function isoTime(time: string | undefined): string | undefined {
  if (time === undefined) return undefined;
  if (!Number.isNaN(Date.parse(time))) return new Date(time).toISOString();
  throw new ConfigurationError(
    `Expected a time in ISO 8601, such as 2030-01-31, but found ${JSON.stringify(time)}.`,
  );
}
