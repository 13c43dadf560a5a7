import { Cron } from "croner";
import { messageOf } from "../data/errors.ts";
import type { Schedule } from "./definition.ts";

/** What works out a schedule's times. It throws where the cron line is wrong, or gives no time at all. */
export function cronOf({ cron, timezone = "UTC" }: Pick<Schedule, "cron" | "timezone">): Cron {
  const mend = 'Give five fields, as in "0 2 * * *", or six with seconds first.';
  if (typeof cron !== "string" || !/^\s*(@\w+|\S+(\s+\S+){4,5})\s*$/.test(cron)) {
    throw new SyntaxError(`${JSON.stringify(cron)} is not a cron line. ${mend}`);
  }
  let times: Cron;
  try {
    times = new Cron(cron.trim(), { timezone });
  } catch (cause) {
    throw new SyntaxError(`"${cron}" is not a cron line (${messageOf(cause)}). ${mend}`, { cause });
  }
  if (!times.nextRun()) throw new RangeError(`"${cron}" names a date that never comes.`);
  return times;
}

export function requireTimezone(timeZone: string | undefined): void {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
  } catch (cause) {
    throw new RangeError(`There is no time zone "${timeZone}". Give an IANA name, such as Europe/Berlin.`, {
      cause,
    });
  }
}
