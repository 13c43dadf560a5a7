import type { Troupe } from "../../mod.ts";
import type { CommonFlags, Flag } from "./flags.ts";
import type { OpenOptions } from "./open.ts";
import type { Terminal } from "./terminal/terminal.ts";

/** One command. Its file default-exports this, and has a line in `commands.ts`. */
export interface Command<Flags = unknown> {
  /** What `--help` says after the summary. */
  readonly details?: string;
  /** Help by argument, as in `{ "<name>": "…", "[message]": "…" }`. */
  readonly arguments?: Readonly<Record<string, string>>;
  /** Help by flag, as in `{ "--run-id <id>": "…" }`, which arrives as `flags.runId`. */
  readonly options?: Readonly<Record<string, string | Flag>>;
  /** Whole command lines, for `--help`. */
  readonly examples: readonly string[];
  /** Resolves to the exit code. Whatever it throws is reported, with the code that fits. */
  run(context: Context<Flags>): Promise<number>;
}

/** What a command is run with. */
export interface Context<Flags = unknown> {
  /** The arguments, in order. An optional one that was left out is missing. */
  readonly args: readonly string[];
  readonly flags: Flags & CommonFlags;
  readonly terminal: Terminal;
  /** Loads the team that the flags name. It is closed when the command ends. */
  open(options?: OpenOptions): Promise<Troupe>;
  /** Reads a variable from the environment, or else, after `open`, from the `.env` beside the config. */
  env(name: string): string | undefined;
  /**
   * Aborts on Ctrl+C, SIGTERM or a closed pipe, which end the process at once until this has been called. A second
   * signal always does. `takesCtrlC` is asked first, and returns true where it has dealt with a Ctrl+C itself.
   */
  interruption(takesCtrlC?: () => boolean): AbortSignal;
}
