import type { Command } from "../command.ts";
import { currentUser } from "./approval.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "./run_in_terminal.ts";

export interface Flags extends CarryFlags {
  readonly reason?: string;
  readonly by?: string;
}

/** `approve` and `deny`, which differ only in the answer. */
export function answering(approved: boolean): Command<Flags> {
  return {
    details: "An answer counts once.",
    arguments: { "<run>": "The run's id", "[id]": "Which call, where several wait" },
    options: {
      "--reason <text>": approved ? "Why, for the record" : "Why, for the model and the record",
      "--by <name>": "Who answers (default: your account's name)",
      ...CARRY_FLAGS,
    },
    examples: [approved ? "troupe approve order-42" : 'troupe deny order-42 --reason "Over the limit"'],
    async run(context): Promise<number> {
      const { args: [runId, id], flags: { reason, by = currentUser(), model } } = context;
      const troupe = await context.open();
      return runInTerminal(
        context,
        troupe,
        (carry) => troupe.answer(runId, { id, approved, reason, by }, { ...carry, model }),
      );
    },
  };
}
