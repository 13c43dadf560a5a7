import { messageOf, StoreError } from "../../../core/data/errors.ts";

/** The network's codes, and PostgreSQL's for a broken connection, a shutdown, a start-up and a timed-out pause. */
const OFFLINE = /^(E(?!RR_)[A-Z_]{3,}|08...|57P0[1235]|25P03)$/;
const DROPPED =
  /connection terminated|connection error|timeout exceeded when trying to connect|timeout expired/i;

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^28/, "refused the login. Check the user and the password"],
  [/CERT|UNABLE_TO_VERIFY/, "has a certificate that is not trusted. Check sslrootcert, and the host's name"],
  [/^3D000/, "does not exist. Create the database first"],
  [/^42501/, "refused the change. Let this user create and use the schemas troupe and troupe_jobs"],
  [/^53100/, "cannot be written: its disk is full. Free some space, and resume"],
  [/^53300/, "has no connection to spare. Raise max_connections, or lower pool_size in the URL"],
  [/^25006/, "takes no writes. Name the primary server, and not a replica"],
];

export function isOffline(error: unknown): boolean {
  if (error instanceof StoreError) return false;
  return OFFLINE.test(codeOf(error)) || DROPPED.test(messageOf(error)) || isSilence(error);
}

/** A statement had no reply by its deadline. */
export function isSilence(error: unknown): boolean {
  return messageOf(error) === "Query read timeout";
}

/** The server did nothing, for a reason that passes: it is starting, is full, or has just become a replica. */
export function isRefusal(error: unknown): boolean {
  return ["57P03", "53300"].includes(codeOf(error)) || isReadOnly(error);
}

export function isReadOnly(error: unknown): boolean {
  return codeOf(error) === "25006";
}

/** A prepared statement is missing, or is there already: a pooler has handed us another connection. */
export function isPooled(error: unknown): boolean {
  return ["26000", "42P05"].includes(codeOf(error));
}

/** A unique index, a foreign key, a deadlock or two who made one schema: a second try will see what the winner did. */
export function lostRace(error: unknown): boolean {
  return ["23505", "23503", "40P01", "40001", "42P06", "42P07", "42710"].includes(codeOf(error));
}

/** Its cause has only the words, since pg hangs its client, and so the password, on some errors. */
export function explain(location: string, error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  const advice = isOffline(error)
    ? "cannot be reached. Check the address, and that PostgreSQL is running"
    : ADVICE.find(([pattern]) => pattern.test(codeOf(error)))?.[1] ?? "failed";
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  return new StoreError(`The store ${location} ${advice} (${reason}).`, { cause: new Error(reason) });
}

function codeOf(error: unknown): string {
  return String(Object(error).code);
}
