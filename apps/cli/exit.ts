import { ConfigurationError, type RunStatus, TroupeError } from "../../mod.ts";
import { messageOf } from "../errors.ts";
import type { CommonFlags } from "./flags.ts";
import type { Terminal } from "./terminal/terminal.ts";

/** What the process exits with. */
export const EXIT = { ok: 0, failed: 1, usage: 2, waiting: 3, cancelled: 130 } as const;

/** The command line is wrong. */
export class UsageError extends ConfigurationError {}

export function exitCodeOf(status: RunStatus): number {
  // A run that another process has, or will take, has not failed.
  if (status === "completed" || status === "running" || status === "pending") return EXIT.ok;
  return status === "waiting" || status === "cancelled" ? EXIT[status] : EXIT.failed;
}

/** Says what went wrong, and returns the exit code for it. */
export function reportError(
  error: unknown,
  terminal: Terminal,
  { json, debug }: Pick<CommonFlags, "json" | "debug">,
): number {
  const code = error instanceof TroupeError ? error.code : "internal";
  const message = terminal.redact(messageOf(error));
  if (json) terminal.printJson({ error: { code, message } });
  else terminal.error(message);
  if (debug) terminal.note(terminal.style.dim(terminal.safe(traceOf(error))));
  if (code === "cancelled") return EXIT.cancelled;
  return code === "config_invalid" ? EXIT.usage : EXIT.failed;
}

function traceOf(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return String(error);
  const cause = error.cause === undefined || depth > 5
    ? ""
    : `\nCaused by ${traceOf(error.cause, depth + 1)}`;
  return `${error.stack ?? error.message}${cause}`;
}
