import { Cron } from "croner";
import { messageOf, PaddockError } from "../protocol/errors.ts";

/** The first time after `after` that a cron line names. */
export function nextTime(cron: string, timeZone: string | undefined, after: number): number {
  const timezone = checkedZone(timeZone ?? "UTC");
  // Croner also takes seconds, years and single dates.
  if (!/^(@[a-z]+|[^\s:]+(\s+[^\s:]+){4})$/i.test(cron)) {
    throw invalid("on.cron: needs five fields (minute, hour, day, month, weekday), as in `0 6 * * 1-5`.");
  }
  let next: Date | null;
  try {
    next = new Cron(cron, { timezone }).nextRun(new Date(after));
  } catch (error) {
    throw invalid(`on.cron: ${messageOf(error).replace(/^CronPattern: /, "")}`);
  }
  if (!next) throw invalid("on.cron: names a date that never comes.");
  return next.getTime();
}

function checkedZone(timeZone: string): string {
  try {
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw invalid("on.timeZone: is not the name of a time zone, such as Europe/Paris.");
  }
}

function invalid(message: string): PaddockError {
  return new PaddockError("invalid_argument", message);
}
