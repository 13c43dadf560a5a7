import type { Labels, RunResult, Wait } from "../../../mod.ts";
import { isForAPerson } from "../../waits.ts";
import type { Style } from "../terminal/style.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { oneLine, revealed, safeJson, wrap } from "../terminal/text.ts";
import { moment, utc } from "../terminal/units.ts";
import { describePath } from "./describe.ts";
import type { CommandLine } from "./outcome.ts";

const DIFF = /^--- .*\n\+\+\+ /;
/** The arguments of the file tools that their diff stands for. */
const IN_THE_DIFF = ["content", "old_text", "new_text"];

/** Shows what a run waits for. A call is shown whole: nobody can approve what has been cut off. */
export function showWait(terminal: Terminal, wait: Wait): void {
  const { style } = terminal;
  const mark = style.yellow(isForAPerson(wait) ? "?" : "…");
  const body = wait.kind === "question" ? questionLines(terminal, wait) : callLines(style, wait);
  const lines = [...body, ...factsOf(wait).map(style.dim)].map((line) => `    ${line}`);
  const who = describePath(wait.path) || "The run";
  terminal.note([`${mark} ${who} ${headlineOf(style, wait)}`, ...lines].join("\n"));
}

/** Shows each wait of a run, and the commands that end it. */
export function explainWaits(
  terminal: Terminal,
  { runId, waiting, labels }: RunResult & { readonly labels?: Labels },
  commandLine: CommandLine,
): void {
  const { dim } = terminal.style;
  for (const wait of waiting) {
    showWait(terminal, wait);
    for (const [words, rest] of commandsFor(wait, runId, needsId(wait, waiting), labels?.tenant)) {
      terminal.note(`  ${commandLine(...words)} ${dim(rest)}`);
    }
  }
  const [soonest] = waiting.flatMap(({ kind, expiresAt, provider }) =>
    kind === "timer" && !provider ? expiresAt! : []
  ).sort();
  if (!soonest) {
    if (waiting.some(({ expiresAt, provider }) => expiresAt && !provider)) {
      terminal.note(dim(`Only a worker or a server ends a wait as it expires: ${commandLine("worker")}`));
    }
    return;
  }
  terminal.note(`The run goes on at ${utc(soonest)}, if a worker or a server is running:`);
  terminal.note(`  ${commandLine("worker")}`);
  terminal.note(`With neither, carry it on after that time:\n  ${commandLine("resume", runId)}`);
}

/** Whether a command without its id could mean another wait. */
function needsId(wait: Wait, all: readonly Wait[]): boolean {
  const isAlike = isForAPerson(wait) ? isForAPerson : ({ signal }: Wait) => signal === wait.signal;
  return all.filter(isAlike).length > 1;
}

function headlineOf(
  { bold }: Style,
  { kind, tool, path, of, signal = "", signalKey, childId = "", expiresAt, error, model }: Wait,
): string {
  switch (kind) {
    case "approval":
      return `wants to run ${bold(oneLine(tool))}`;
    case "in_doubt":
      return `started ${bold(oneLine(tool))}, ${
        error ? "which failed and may have taken effect" : "and nobody knows how it ended"
      }`;
    case "question":
      if (of) return "asks an approver";
      return tool === "ask_user" || tool === path.at(-1) ? "asks" : `asks, for ${bold(oneLine(tool))}`;
    case "signal":
      return `waits for the signal ${bold(oneLine(signal))}${
        signalKey ? ` with the key ${bold(oneLine(signalKey))}` : ""
      }`;
    case "child":
      return `waits for ${bold(oneLine(tool))}, its child run ${oneLine(childId)}`;
    case "timer":
      return model ? `waits out an outage of ${bold(oneLine(model))}` : `waits until ${moment(expiresAt!)}`;
  }
}

function callLines(style: Style, { arguments: args, preview = "", error }: Wait): string[] {
  const isDiff = DIFF.test(preview);
  const pairs = Object.entries(args)
    .filter(([key]) => !isDiff || !IN_THE_DIFF.includes(key))
    .map(([key, value]) => `${style.dim(`${safeJson(key).slice(1, -1)}:`)} ${safeJson(value)}`);
  const told = [error && `Its error: ${error.message}`, preview !== error?.message && preview];
  const text = told.filter(Boolean).join("\n");
  const lines = text ? revealed(text).replace(/\n$/, "").split("\n") : [];
  return [...pairs, ...isDiff ? paintDiff(style, lines) : lines];
}

function paintDiff(style: Style, lines: readonly string[]): string[] {
  const colours: Readonly<Record<string, Style["red"]>> = {
    "+": style.green,
    "-": style.red,
    "@": style.cyan,
  };
  return lines.map((line, at) => at < 2 ? style.bold(line) : colours[line[0]]?.(line) ?? line);
}

function questionLines({ style, width }: Terminal, { question = "", choices = [], schema }: Wait): string[] {
  return [
    ...question.split("\n").flatMap((line) => wrap(oneLine(line), width - 5)).map(style.bold),
    ...choices.map((choice, at) => `${style.dim(`${at + 1}.`)} ${oneLine(choice)}`),
    ...schema ? [style.dim(`The answer must fit this schema: ${safeJson(schema)}`)] : [],
  ];
}

function factsOf(
  { kind, startedAt, idempotencyKey, expiresAt, earlier, flow, reason, failsAt }: Wait,
): string[] {
  return [
    ...reason ? [oneLine(reason), `It goes on by itself, or fails at ${moment(failsAt!)}.`] : [],
    ...flow
      ? [`It was chosen after reading untrusted text, from ${oneLine(flow.untrusted.join(", "))}.`]
      : [],
    ...flow?.private.length ? [`It may carry private text, from ${oneLine(flow.private.join(", "))}.`] : [],
    ...earlier === undefined ? [] : [`It has been run already. Its result: ${safeJson(earlier)}`],
    ...startedAt ? [`It started at ${moment(startedAt)}.`] : [],
    ...idempotencyKey ? [`Its idempotency key is ${oneLine(idempotencyKey)}.`] : [],
    ...expiresAt && kind !== "timer" ? [`The wait expires at ${moment(expiresAt)}.`] : [],
  ];
}

/** Each command's words, and what the reader is to add to them. */
function commandsFor(
  wait: Wait,
  runId: string,
  withId: boolean,
  tenant?: string,
): [words: string[], rest: string][] {
  const { id, kind, signal = "", signalKey, childId = "", earlier } = wait;
  const ids = withId ? [runId, id] : [runId];
  const [approve, deny] = [["approve", ...ids], ["deny", ...ids]];
  switch (kind) {
    case "approval":
      return earlier === undefined ? [[approve, "[--arguments JSON]"], [deny, "[--reason TEXT]"]] : [
        [approve, "[--arguments JSON] # run it again"],
        [approve, "--value JSON # take that as its result, and run nothing"],
        [deny, "[--reason TEXT]"],
      ];
    case "in_doubt":
      return [
        ...wait.undoing ? [] : [[approve, "# run it again"] satisfies [string[], string]],
        [approve, "--value JSON # it did happen"],
        [deny, "# it did not happen"],
      ];
    case "question":
      return [[
        ["answer", ...ids],
        wait.schema && wait.schema.type !== "string" ? "--value JSON" : "--value TEXT",
      ], [deny, "[--reason TEXT]"]];
    case "signal":
      if (signalKey) {
        return [[["publish", signal, signalKey, ...tenant ? ["--label", `tenant=${tenant}`] : []], "[JSON]"]];
      }
      return [[["signal", runId, signal, ...withId ? ["--id", id] : []], "[JSON]"]];
    case "child":
      return [[["runs", "show", childId], "# see what it is doing"]];
    case "timer":
      return [];
  }
}
