import type { Limits } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { exitCodeOf } from "../exit.ts";
import { LIMIT_FLAG, VAR_FLAG } from "../flags.ts";

interface Flags {
  readonly var?: Record<string, unknown>;
  readonly session?: string;
  readonly user?: string;
  readonly runId?: string;
  readonly limit?: Limits;
  readonly events?: boolean;
}

const command: Command<Flags> = {
  arguments: { "<name>": "An agent or a workflow", "[message]": "What to ask" },
  options: {
    ...VAR_FLAG,
    "--session <id>": "Continue a stored conversation",
    "--user <id>": "Whose run it is",
    "--run-id <id>": "The run's id (default: a random one)",
    ...LIMIT_FLAG,
    "--events": "Print each event as a line of JSON",
  },
  examples: ['troupe run assistant "What is (17 + 4) * 3?"'],
  async run({ args: [name, message], flags, terminal, open, interruption }) {
    const { var: variables, session, user, runId, limit: limits } = flags;
    const troupe = await open();
    const run = troupe.run(name, message, {
      variables,
      session,
      user,
      runId,
      limits,
      signal: interruption(),
    });
    for await (const event of run) if (flags.events) terminal.printJson(event);
    const result = await run.result;
    if (flags.json) terminal.printJson(result);
    else if (result.error) terminal.error(result.error.message);
    else if (!flags.events) terminal.print(terminal.safe(result.content));
    return exitCodeOf(result.status);
  },
};

export default command;
