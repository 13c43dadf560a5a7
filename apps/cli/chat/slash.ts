import type { Session } from "../../../mod.ts";
import { UsageError } from "../exit.ts";
import { printTable } from "../terminal/table.ts";
import { clip, oneLine, pad, wrap } from "../terminal/text.ts";
import { counted, describeUsage } from "../terminal/units.ts";
import { describeCall } from "../watch/describe.ts";
import type { Conversation } from "./conversation.ts";

interface Slash {
  readonly takes?: string;
  readonly help: string;
  /** It may give a message to send. */
  run(chat: Conversation, rest: string): string | void | Promise<string | void>;
}

const LATEST_ACTIONS = 5;

const SLASHES: Readonly<Record<string, Slash>> = {
  agent: { takes: "[NAME]", help: "List the agents and workflows, or talk to another", run: agent },
  model: { takes: "[PROVIDER/NAME]", help: "Show the model, or change it", run: model },
  skill: {
    takes: "[NAME] [MESSAGE]",
    help: "List the skills, or send one with a message",
    run: async (chat, rest) => (await import("./skill.ts")).useSkill(chat, rest),
  },
  state: { help: "Show the summary, hypothesis and latest actions", run: state },
  compact: { help: "Summarise the conversation now", run: compact },
  cost: {
    help: "Show the tokens and cost so far",
    run: ({ terminal, usage }) => terminal.print(describeUsage(usage)),
  },
  undo: {
    help: "Take back the latest turn's changes",
    run: async (chat) => (await import("./undo.ts")).undoTurn(chat),
  },
  clear: { help: "Start a new conversation", run: clear },
  help: { help: "Show this", run: help },
};

/** What the chat's own loop handles. */
const KEYS: Readonly<Record<string, string>> = {
  "/paste … /submit": "Send many lines; or just paste, or end a line in \\",
  "Typing during a reply": "Steer it: the agent reads the line before its next step",
  "Ctrl+C": "Cancel the request, and keep the conversation",
  "Ctrl+D, /exit": "Leave",
};

export async function runSlash(chat: Conversation, name: string, rest: string): Promise<string | void> {
  if (Object.hasOwn(SLASHES, name)) return await SLASHES[name].run(chat, rest);
  throw new UsageError(
    `There is no command /${name}. /help lists them, and a leading space sends it as a message.`,
  );
}

export function completionsFor({ troupe }: Conversation): string[] {
  const commands = [...Object.keys(SLASHES), "paste", "exit"].map((name) => `/${name}`);
  return [...commands, ...troupe.list().map(({ name }) => `/agent ${name}`)];
}

/** Who answers, as in `helper · local/rules`. */
export function describeSpeaker({ name, engine }: Conversation): string {
  return oneLine(`${name} · ${engine}`);
}

function help({ terminal }: Conversation): void {
  const commands = Object.entries(SLASHES).map(([name, { takes = "", help }]) => [`/${name} ${takes}`, help]);
  for (const [typed, help] of [...commands, ...Object.entries(KEYS)]) {
    terminal.print(`${pad(terminal.outStyle.bold(typed), 25)}${help}`);
  }
}

function agent(chat: Conversation, name: string): void {
  const { terminal, troupe } = chat;
  if (name) {
    troupe.get(name);
    chat.name = name;
    return terminal.print(describeSpeaker(chat));
  }
  const columns = [{ title: "  NAME", paint: terminal.outStyle.bold }, { title: "DOES", shrinks: true }];
  const rows = troupe.list().map((
    each,
  ) => [`${each.name === chat.name ? "●" : "○"} ${each.name}`, each.description]);
  printTable(terminal, columns, rows);
}

function model(chat: Conversation, id: string): void {
  if (id) {
    const provider = chat.engine.includes("/") && !id.includes("/") ? `${chat.engine.split("/")[0]}/` : "";
    chat.troupe.model(provider + id);
    chat.model = provider + id;
  }
  chat.terminal.print(describeSpeaker(chat));
  chat.warnIfNotSetUp();
}

async function state(chat: Conversation): Promise<void> {
  const { terminal } = chat;
  const session: Partial<Session> = await chat.session() ?? {};
  const { messages = [], transcript = [], contextTokens = 0, actions = [], summary, hypothesis } = session;
  const room = terminal.outWidth - 12;
  const kept = `${messages.length} of ${counted(transcript.length, "message")}`;
  const size = `about ${counted(contextTokens, "token")}, ${kept}`;
  const parts = {
    session: [oneLine(chat.sessionId)],
    agent: [describeSpeaker(chat)],
    context: [size],
    summary: wrap(oneLine(summary ?? "none"), room),
    hypothesis: wrap(oneLine(hypothesis ?? "none"), room),
    actions: actions.slice(-LATEST_ACTIONS).map(({ time, tool, arguments: args }) =>
      clip(`${new Date(time).toTimeString().slice(0, 8)} ${describeCall(tool, args)}`, room)
    ),
  };
  for (const [label, lines] of Object.entries(parts)) {
    lines.forEach((line, at) => terminal.print(terminal.outStyle.dim(pad(at ? "" : label, 12)) + line));
  }
}

async function compact(chat: Conversation): Promise<void> {
  const { terminal } = chat;
  const before = await chat.session();
  const failure = before && (await chat.compact()).error;
  if (failure) return terminal.error(failure.message);
  const after = await chat.session();
  if (!before || !after || after.summary === before.summary) return terminal.print("Nothing was summarised.");
  terminal.print(
    `Summarised: about ${counted(before.contextTokens, "token")} became ${after.contextTokens}.`,
  );
}

function clear(chat: Conversation): void {
  const old = oneLine(chat.sessionId);
  chat.clear();
  chat.terminal.print(`This is a new conversation. The old one is the session ${old}.`);
}
