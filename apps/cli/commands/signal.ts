import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { readJson } from "../input.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "../watch/run_in_terminal.ts";

const command: Command<CarryFlags & { readonly id?: string; readonly idempotencyKey?: string }> = {
  details: "A signal that comes before its wait is kept for it.",
  arguments: { "<run>": "The run's id", "<name>": "The signal's name", "[json]": "Its payload" },
  options: {
    "--id <wait>": "Which wait, where several wait for that name",
    "--idempotency-key <key>": "Signals of one name with the same key count once",
    ...CARRY_FLAGS,
  },
  examples: [`troupe signal order-42 carrier '{"parcel": "P-1"}'`],
  async run(context) {
    const { args: [runId, name, json = "null"], flags: { id, idempotencyKey, model } } = context;
    const payload = readJson(json, "The payload");
    const troupe = await context.open();
    const awaited = (await troupe.runs.get(runId)).waiting.flatMap(({ signal }) => signal ?? []);
    const code = await runInTerminal(
      context,
      troupe,
      (carry) => troupe.signal(runId, name, payload, { ...carry, id, idempotencyKey, model }),
    );
    // A misspelt name would otherwise pass without a word.
    if (code === EXIT.waiting && awaited.length && !awaited.includes(name)) {
      context.terminal.warn(`The run was not waiting for "${name}". That signal is kept until it does.`);
    }
    return code;
  },
};

export default command;
