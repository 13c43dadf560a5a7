import type { AnswerInit, Json, JsonObject, Wait, WaitKind } from "../../../mod.ts";
import { jsonOrText } from "../../json.ts";
import { readJson } from "../input.ts";
import type { Keyboard } from "../terminal/keyboard.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { safeJson } from "../terminal/text.ts";

/** An answer, or the choice to leave the run waiting or to cancel it. */
export type Decision = AnswerInit | "later" | "cancel";

/** Reads a line. Ctrl+C and Ctrl+D give none, and end the dialogue. */
type Prompt = (question: string, hint: string, draft?: string) => Promise<string | undefined>;

/** Gives nothing where what was typed is no answer. */
type Dialogue = (wait: Wait, prompt: Prompt) => Promise<Decision | undefined>;

const DIALOGUES: Readonly<Record<WaitKind, Dialogue | undefined>> = {
  approval: approve,
  in_doubt: settle,
  question: answer,
  signal: undefined,
  child: undefined,
  timer: undefined,
};

const LATER = /^l(ater)?$/i;
const NO = /^no?(?:$|[\s,.:;]+(.*))/is;

/** Asks about a wait that has been shown, until there is a decision. JSON that does not parse is a `UsageError`. */
export async function askPerson({ style }: Terminal, keyboard: Keyboard, wait: Wait): Promise<Decision> {
  const dialogue = DIALOGUES[wait.kind];
  if (!dialogue) return "later";
  let decision: Decision | undefined;

  const prompt: Prompt = async (question, hint, draft) => {
    const typed = await keyboard.ask({
      prompt: `  ${style.bold(question)} ${style.dim(hint)} `,
      draft,
      fresh: true,
    });
    if ("line" in typed) return typed.line.trim();
    decision = typed.stop === "interrupt" ? "cancel" : "later";
  };

  while (!decision) decision = await dialogue(wait, prompt) ?? decision;
  return decision;
}

async function approve(wait: Wait, prompt: Prompt): ReturnType<Dialogue> {
  const keep = wait.earlier === undefined ? "" : "[k]eep that result, ";
  const question = keep ? "Run it again?" : "Run it?";
  const line = await prompt(question, `[y]es, ${keep}[n]o with any reason, [e]dit, [l]ater:`) ?? "";
  if (keep && /^k(eep)?$/i.test(line)) return { value: wait.earlier };
  if (/^y(es)?$/i.test(line)) return { approved: true };
  if (!/^e(dit)?$/i.test(line)) return noOrLater(line);
  const edited = await prompt("Run it", "with:", safeJson(wait.arguments));
  return edited ? { arguments: readJson(edited, "That") as JsonObject } : undefined;
}

async function settle(wait: Wait, prompt: Prompt): ReturnType<Dialogue> {
  const again = wait.undoing ? "" : "[r]un it again, ";
  const line = await prompt("Did it happen?", `[y]es, [n]o, ${again}[l]ater:`) ?? "";
  if (again && /^r(un( it)?( again)?)?$/i.test(line)) return { approved: true };
  if (!/^y(es)?$/i.test(line)) return noOrLater(line);
  const result = await prompt("Its result?", "Text or JSON, or Enter for none:");
  if (result === undefined) return undefined;
  // A model needs words, while a step's result would become variables.
  const none = wait.callId ? "It was done. Its result is not known." : null;
  return { value: result ? jsonOrText(result) : none };
}

async function answer(wait: Wait, prompt: Prompt): ReturnType<Dialogue> {
  const line = await prompt("Your answer", "(or /skip, /later):");
  if (line === "/skip") return { approved: false };
  if (line === "/later") return "later";
  return line ? { value: valueFor(wait, choiceFor(wait, line)) } : undefined;
}

function noOrLater(line: string): Decision | undefined {
  if (LATER.test(line)) return "later";
  const denial = line.match(NO);
  return denial ? { approved: false, reason: denial[1] } : undefined;
}

/** A number picks from the choices as they were shown, unless any of them is a number itself. */
export function choiceFor({ choices = [] }: Wait, text: string): string {
  const isNumber = (words: string): boolean => /^\s*\d+\s*$/.test(words);
  return isNumber(text) && !choices.some(isNumber) ? choices[Number(text) - 1] ?? text : text;
}

/** What text means as the answer to a question. */
export function valueFor({ schema }: Wait, text: string): Json {
  return schema && schema.type !== "string" ? readJson(text, "The answer") : text;
}

/** The account's name, which a container may lack. */
