import type { RunEvent } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { positiveNumber, wholeNumber } from "../flags.ts";
import type { Terminal } from "../terminal/terminal.ts";

interface Flags {
  readonly concurrency?: number;
  readonly grace?: number;
  readonly drain?: boolean;
  readonly timeout?: number;
}

const command: Command<Flags> = {
  details:
    "It also fires timers and schedules. Start any number on one store. On SIGTERM or Ctrl+C it hands its runs back to the others.",
  options: {
    "--concurrency <n>": { help: "Runs at once (default: 10)", parse: wholeNumber() },
    "--grace <seconds>": {
      help: "How long the calls in flight get to finish when it is stopped (default: 10)",
      parse: wholeNumber(0),
    },
    "--drain": "Work what is due, and exit",
    "--timeout <seconds>": {
      help: "The time that --drain has. Its last third is the grace",
      parse: positiveNumber,
    },
  },
  examples: [
    "troupe worker --store postgres://troupe@localhost/troupe --concurrency 50",
    "troupe worker --drain --timeout 50",
  ],
  async run({ flags: { concurrency, grace, drain, timeout, json }, terminal, open, interruption }) {
    if (timeout && !drain) throw new UsageError("--timeout goes with --drain.");
    if (grace !== undefined && drain) throw new UsageError("Give --drain a --timeout, in place of --grace.");
    const onEvent = (event: RunEvent): void => logEnding(event, terminal, json);
    const troupe = await open({ plugins: [{ name: "worker", onEvent }] });
    const { location } = troupe.store;
    if (location === "memory") {
      throw new UsageError("No run can reach a worker's memory. Give --store a file or a postgres:// URL.");
    }
    const signal = interruption();
    signal.addEventListener(
      "abort",
      () => terminal.note("Handing runs back. A second signal stops at once."),
    );
    terminal.note(`Working on the runs in ${terminal.safe(location)}.`);
    if (drain) {
      const drained = await troupe.queue.drain({ concurrency, timeoutMs: timeout && timeout * 1000, signal });
      if (json) terminal.printJson(drained);
      else terminal.note(`Runs worked: ${drained.worked}. Still due: ${drained.remaining}.`);
    } else await troupe.queue.work({ concurrency, graceMs: grace && grace * 1000, signal });
    return EXIT.ok;
  },
};

export default command;

function logEnding(event: RunEvent, terminal: Terminal, json = false): void {
  if (!event.type.startsWith("run.") || !("result" in event)) return;
  const { runId, status, error } = event.result;
  // A worker that loses its store or its lease has not ended the run, which is taken up again.
  if (error?.code === "store_failed" || error?.code === "conflict") {
    terminal.warn(`This worker let go of the run ${runId}. ${error.message}`);
  } else if (json) terminal.printJson(event.result);
  else terminal.note(terminal.safe(`${event.time} ${runId} ${status}${error ? `: ${error.message}` : ""}`));
}
