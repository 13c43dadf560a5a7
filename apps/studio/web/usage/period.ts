import { dayOf } from "../format.ts";
import { filtersIn } from "../parts/filter.tsx";

/** Days in UTC, as `troupe usage` takes them: from `since`, and up to `until`, which is left out. */
export interface Period {
  readonly since: string | null;
  readonly until: string | null;
}

/** A chart of more days than this would be a blur. */
const MOST_DAYS = 400;

export const PERIODS: [string, string][] = [
  ["7d", "Since 7 days ago"],
  ["", "Since 30 days ago"],
  ["90d", "Since 90 days ago"],
  ["month", "This month"],
  ["last_month", "Last month"],
  ["custom", "Choose the days"],
];

export function periodIn(query: URLSearchParams): Period {
  const now = new Date();
  const monthStart = (later: number): string =>
    dayOf(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + later));
  const name = query.get("period") ?? "";
  if (name === "month") return { since: monthStart(0), until: null };
  if (name === "last_month") return { since: monthStart(-1), until: monthStart(0) };
  if (name !== "custom") {
    return { since: dayOf(now.getTime(), -Number(/^(\d{1,4})d$/.exec(name)?.[1] ?? 30)), until: null };
  }
  const { since, until } = filtersIn(query);
  return { since, until };
}

/** The last days of a period, oldest first. */
export function daysIn(since: string, until: string | null): string[] {
  const end = until ?? dayOf(Date.now(), 1);
  return Array.from({ length: MOST_DAYS }, (_, index) => dayOf(end, index - MOST_DAYS)).filter((day) =>
    day >= since
  );
}
