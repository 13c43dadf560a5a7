import { type Labels, type Limits, textOf, VERSION } from "../../../mod.ts";
import { Conversation } from "../chat/conversation.ts";
import { History } from "../chat/history.ts";
import { pipedLines, typedLines } from "../chat/input.ts";
import { converse } from "../chat/loop.ts";
import { completionsFor, describeSpeaker } from "../chat/slash.ts";
import { steer } from "../chat/steering.ts";
import { openTeam, type TeamFlags } from "../chat/team.ts";
import type { Command } from "../command.ts";
import { labelFlag, LIMIT_FLAG, VAR_FLAG } from "../flags.ts";
import { chatHistoryFile } from "../open.ts";
import { Keyboard } from "../terminal/keyboard.ts";
import { clip } from "../terminal/text.ts";
import { counted } from "../terminal/units.ts";
import { askPerson } from "../watch/asking.ts";
import { excerpt } from "../watch/describe.ts";
import { commandLineFor } from "../watch/outcome.ts";

interface Flags extends TeamFlags {
  readonly session?: string;
  readonly user?: string;
  readonly label?: Labels;
  readonly var?: Record<string, unknown>;
  readonly limit?: Limits;
}

const command: Command<Flags> = {
  details:
    "With no config, the agent is a helper that reads the working directory. /help lists the commands. " +
    "Older turns are summarised past 20,000 tokens, unless the agent's context says otherwise.",
  arguments: { "[name]": "An agent or a workflow (default: the first agent)" },
  options: {
    "--provider <name>": "local, openai, anthropic or google: its usual model, or the prefix of --model",
    "--api-key <key>": "That provider's key. Its environment variable is safer",
    "--edit": "Let it change files. Each change waits for your yes, and /undo takes it back",
    "--session <id>": "Continue a stored conversation",
    "--user <id>": "Whose conversation it is",
    ...labelFlag("Label each turn's run, as in tenant=acme"),
    ...VAR_FLAG,
    ...LIMIT_FLAG,
  },
  examples: [
    "troupe chat",
    "troupe chat --edit",
    "troupe chat assistant --provider anthropic --session notes",
  ],
  async run(context) {
    const { flags, terminal } = context;
    const { session, user, label: labels, var: variables, limit: limits, json: quiet } = flags;
    const team = await openTeam(context);
    const { config, store } = team.troupe;
    const signal = context.interruption(() => chat.cancel());
    const keyboard = terminal.isInteractive ? new Keyboard(signal, () => chat.cancel()) : undefined;
    const ask = keyboard && askPerson.bind(undefined, terminal, keyboard);
    const chat: Conversation = new Conversation(team, {
      terminal,
      ask,
      alongside: keyboard && steer.bind(undefined, team.troupe, terminal, keyboard),
      session,
      user,
      labels,
      variables,
      limits,
      quiet,
      signal,
    });
    if (!keyboard) {
      return converse(chat, { flags, readLine: pipedLines(signal), history: new History(), signal });
    }

    const isKept = store.location !== "memory" && !config.encrypted;
    const history = new History(isKept ? chatHistoryFile({ config }) : undefined);
    const readLine = typedLines(terminal, keyboard, history, () => completionsFor(chat));
    try {
      await greet(chat);
      return await converse(chat, { flags, readLine, history, signal });
    } finally {
      keyboard.close();
      const who = [
        ...config.file ? [chat.name] : [],
        "--session",
        chat.sessionId,
        ...user ? ["--user", user] : [],
        ...Object.entries(labels ?? {}).flatMap((pair) => ["--label", pair.join("=")]),
        ...flags.edit ? ["--edit"] : [],
      ];
      const again = commandLineFor(team.troupe, flags)(
        "chat",
        ...who,
        ...chat.model ? ["--model", chat.model] : [],
      );
      if (isKept && await chat.session()) terminal.note(terminal.style.dim(`To go on: ${again}`));
    }
  },
};

export default command;

async function greet(chat: Conversation): Promise<void> {
  const { terminal } = chat;
  const { bold, dim } = terminal.style;
  const { transcript = [] } = await chat.session() ?? {};
  const last = transcript.findLast(({ role, content }) => role === "assistant" && textOf(content));
  const lines = [
    chat.engine === "local/rules" &&
    "This is a rule-based stand-in. For a language model, use --provider or /model.",
    last &&
    clip(`${counted(transcript.length, "message")} so far: ${excerpt(textOf(last.content))}`, terminal.width),
    "/help lists the commands. Ctrl+C cancels a request, and Ctrl+D leaves.",
  ];
  terminal.note(`${bold(describeSpeaker(chat))} ${dim(`· troupe ${VERSION}`)}`);
  terminal.note(dim(lines.filter(Boolean).join("\n")));
  chat.warnIfNotSetUp();
  terminal.note();
}
