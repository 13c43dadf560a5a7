import process from "node:process";
import type { PluginSource } from "../../core/contracts/plugin.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { RunEvent } from "../../core/data/events.ts";
import { type Line, lineOf } from "./lines.ts";

/** Where logs go. With neither key, they go to LogTape's `troupe` category, for you to configure. */
export interface LoggingOptions {
  /**
   * Writes JSON lines from this level up: `trace`, `debug`, `info`, `warning`, `error`, `fatal` or `off`, in any
   * case. LogTape's own configuration is left alone.
   */
  readonly level?: string;
  /** Takes each JSON line, with its line break. Default: standard error. */
  readonly write?: (line: string) => void;
}

const CATEGORY = ["troupe"];
const LEVELS = ["trace", "debug", "info", "warning", "error", "fatal", "off"];
const OTHER_NAMES = new Map([["warn", "warning"], ["critical", "fatal"], ["silent", "off"], ["none", "off"]]);

/**
 * Logs what each run does, with its id, and without prompts, arguments or answers.
 *
 * `error` has the runs that failed. `warning` adds retries and failed calls, `info` the starts and ends of
 * runs and their approvals, and `debug` each step and call.
 */
export function logging({ level, write }: LoggingOptions = {}): PluginSource {
  const lowest = level === undefined && !write ? undefined : rankOf(level?.trim() || "info");
  return async () => {
    const { getJsonLinesFormatter, getLogger } = await import(
      "@logtape/logtape"
    );
    const logger = getLogger(CATEGORY);
    const format = getJsonLinesFormatter({ properties: "flatten" });
    const output = write ?? ((text: string) => void process.stderr.write(text));

    function log(line: Line, event: RunEvent): void {
      const { type, runId, key, time } = event;
      const record = {
        level: line.level,
        // Given whole, so that braces in it are not taken for a template.
        message: [line.message],
        rawMessage: line.message,
        timestamp: Date.parse(time),
        properties: { event: type, run_id: runId, ...key && { key }, ...line.fields },
      };
      if (lowest === undefined) logger.emit(record);
      else if (LEVELS.indexOf(line.level) >= lowest) {
        output(format({ ...record, category: CATEGORY }));
      }
    }

    return {
      name: "logging",
      onEvent(event): void {
        const line = lineOf(event);
        if (line) log(line, event);
      },
    };
  };
}

function rankOf(written: string): number {
  const name = written.toLowerCase();
  const rank = LEVELS.indexOf(OTHER_NAMES.get(name) ?? name);
  if (rank >= 0) return rank;
  throw new ConfigurationError(
    `${JSON.stringify(written)} is no log level. Use one of: ${LEVELS.join(", ")}.`,
  );
}
