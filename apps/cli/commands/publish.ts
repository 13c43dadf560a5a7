import type { Labels } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { labelFlag } from "../flags.ts";
import { readJson } from "../input.ts";
import { oneLine } from "../terminal/text.ts";
import { paintStatus } from "../watch/describe.ts";
import { commandLineFor } from "../watch/outcome.ts";
import { explainWaits } from "../watch/waits.ts";

const command: Command<{ readonly label?: Labels; readonly idempotencyKey?: string }> = {
  details:
    "It is kept for a week, for waits that come later. Runs in the background are left to the workers.",
  arguments: {
    "<name>": "The signal's name",
    "<key>": "What the runs wait for, such as an order's number",
    "[json]": "Its payload",
  },
  options: {
    ...labelFlag("Whose runs it reaches, as in tenant=acme (default: those with no tenant)"),
    "--idempotency-key <key>": "Signals of one name and key that have this count once",
  },
  examples: [`troupe publish cleared INV-7 '{"amount": 120}' --label tenant=acme`],
  async run({ args: [name, key, json = "null"], flags, terminal, open }) {
    const payload = readJson(json, "The payload");
    const troupe = await open();
    if (troupe.store.location === "memory") {
      throw new UsageError(
        "A store in memory has no runs, and cannot keep a signal. Name another with --store.",
      );
    }
    const { label: labels, idempotencyKey } = flags;
    const { runIds } = await troupe.publish(name, key, payload, { labels, idempotencyKey });
    if (flags.json) {
      terminal.printJson({ runIds });
      return EXIT.ok;
    }
    if (!runIds.length) terminal.note("No run waits for that signal. It is kept for a week.");
    const style = terminal.outStyle;
    for (const runId of runIds) {
      const run = await troupe.runs.get(runId);
      terminal.print(
        `${oneLine(runId)} · ${style.bold(oneLine(run.name))} · ${paintStatus(style, run.status)}`,
      );
      if (run.error) terminal.error(run.error.message);
      if (run.status === "waiting") explainWaits(terminal, run, commandLineFor(troupe, flags));
    }
    return EXIT.ok;
  },
};

export default command;
