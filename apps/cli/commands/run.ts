import { Buffer } from "node:buffer";
import { type Content, decodeText, type Labels, type Part, readAttachment } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { UsageError } from "../exit.ts";
import { labelFlag, repeated, VAR_FLAG } from "../flags.ts";
import { pipedMessages } from "../input.ts";
import { CARRY_FLAGS, type CarryFlags, runInTerminal } from "../watch/run_in_terminal.ts";

interface Flags extends CarryFlags {
  readonly var?: Record<string, unknown>;
  readonly file?: readonly string[];
  readonly session?: string;
  readonly user?: string;
  readonly label?: Labels;
  readonly runId?: string;
}

const command: Command<Flags> = {
  details: "The answer goes to standard output, and the progress to standard error.",
  arguments: {
    "<name>": "An agent or a workflow",
    "[message]": "What to ask; - reads it from standard input",
  },
  options: {
    ...VAR_FLAG,
    "--file <path>": { help: "Attach an image, a PDF or a text file", parse: repeated },
    "--session <id>": "Continue a stored conversation",
    "--user <id>": "Whose run it is",
    ...labelFlag(),
    "--run-id <id>": "The run's id (default: a random one)",
    ...CARRY_FLAGS,
  },
  examples: [
    'troupe run assistant "What is (17 + 4) * 3?"',
    "git diff | troupe run reviewer - --var tone=kind --json",
  ],
  async run(context) {
    const { args: [name, message = ""], flags } = context;
    const troupe = await context.open();
    // A wrong name must not wait for the end of standard input.
    if (message === "-") troupe.get(name);
    const content = await withFiles(message === "-" ? await readMessage() : message, flags.file);
    const { var: variables, session = troupe.config.defaultSession, user, label: labels, runId } = flags;
    return runInTerminal(
      context,
      troupe,
      (carry) => troupe.run(name, content, { ...carry, variables, session, user, labels, runId }),
    );
  },
};

export default command;

async function readMessage(): Promise<string> {
  const bytes = Buffer.concat(await Array.fromAsync(pipedMessages("whole")));
  const text = await decodeText(bytes).catch((cause) => {
    throw new UsageError(`Cannot read standard input: ${cause.message}.`, { cause });
  });
  if (text.includes("\0")) {
    throw new UsageError("Standard input is not text. Attach an image or a PDF with --file.");
  }
  if (!text.trim()) throw new UsageError("Standard input is empty, so there is no message.");
  return text.replace(/\n$/, "");
}

async function withFiles(text: string, paths: readonly string[] = []): Promise<Content> {
  if (!paths.length) return text;
  const words: Part[] = text ? [{ type: "text", text }] : [];
  return [...words, ...await Promise.all(paths.map(readAttachment))];
}
