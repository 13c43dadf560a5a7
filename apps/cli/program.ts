import process from "node:process";
import { format } from "node:util";
import { Command as Parser, CommanderError, Option } from "commander";
import { VERSION } from "../../mod.ts";
import type { Command } from "./command.ts";
import { COMMANDS, GROUPS } from "./commands.ts";
import { EXIT, reportError, UsageError } from "./exit.ts";
import { COMMON_FLAGS, type CommonFlags, shieldMessage, spellOutDebug } from "./flags.ts";
import { Invocation } from "./invocation.ts";
import { Terminal } from "./terminal/terminal.ts";

/** Runs one command line, and resolves to its exit code once all of its output is written. */
export async function runProgram(argv: readonly string[]): Promise<number> {
  const terminal = new Terminal({ color: !argv.includes("--no-color") });
  const invocation = new Invocation(terminal);
  const program = parserFor(invocation);
  const words = spellOutDebug(
    argv[0] === "help" || !argv.length ? [...argv.slice(1), "--help"] : shieldMessage(argv),
  );
  const report = (error: unknown): number =>
    reportError(error, terminal, {
      ...program.opts<CommonFlags>(),
      json: words.includes("--json") || words.includes("--events"),
    });
  containPlugins(terminal, report);
  let code: number;
  try {
    await program.parseAsync(words, { from: "user" });
    code = invocation.exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) code = report(error);
    else if (error.exitCode === 0) code = EXIT.ok;
    else if (error.code === "commander.help") code = EXIT.usage;
    else code = report(usageErrorOf(error));
  }
  await invocation.close();
  await terminal.flush();
  return code;
}

/** What a plugin logs stays out of the answer, and what it throws outside a call is reported as any error is. */
function containPlugins(terminal: Terminal, report: (error: unknown) => number): void {
  console.log = console.info = console.debug = (...values) => terminal.note(terminal.safe(format(...values)));
  const crash = (error: unknown): void => {
    const code = report(error);
    terminal.flush().then(() => process.exit(code));
  };
  process.on("uncaughtException", crash).on("unhandledRejection", crash);
}

function parserFor(invocation: Invocation): Parser {
  const { terminal } = invocation;
  const program = new Parser("troupe")
    .description("Teams of AI agents that survive any crash.")
    .usage("<command> [options]")
    .version(VERSION, "-v, --version", "Print the version")
    .helpOption("-h, --help", "Print help")
    .helpCommand(false)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => terminal.write(text),
      writeErr: (text) => terminal.note(text.trimEnd()),
      outputError: () => {},
    })
    .addHelpText(
      "after",
      examples(["troupe init", 'troupe run assistant "What is 6 * 7?"', "troupe run --help"]),
    );
  addOptions(program, COMMON_FLAGS);

  for (const [name, [summary, load]] of Object.entries(COMMANDS)) {
    const [first, second] = name.split(" ");
    const parent = second ? groupOf(program, first) : program;
    const parser = parent.command(second ?? first).summary(summary);
    parent.hook("preSubcommand", async (_parent, chosen) => {
      if (chosen === parser) define(parser, (await load()).default, invocation);
    });
  }
  return program;
}

function groupOf(program: Parser, name: string): Parser {
  return program.commands.find((command) => command.name() === name) ??
    program.command(name).description(GROUPS[name]).helpCommand(false).addHelpText(
      "after",
      ({ command }) => examples([`troupe ${name} ${command.commands[0].name()} --help`]),
    );
}

function define(parser: Parser, command: Command, invocation: Invocation): void {
  parser.description([`${parser.summary()}.`, command.details].filter(Boolean).join(" "));
  for (const [name, help] of Object.entries(command.arguments ?? {})) parser.argument(name, help);
  addOptions(parser, command.options);
  parser.addHelpText("after", examples(command.examples));
  parser.action(() => invocation.run(command, parser.args, parser.optsWithGlobals()));
}

function addOptions(parser: Parser, options: Command["options"] = {}): void {
  for (const [name, flag] of Object.entries(options)) {
    const { help, parse, required = false } = typeof flag === "string" ? { help: flag } : flag;
    const option = new Option(name, help).makeOptionMandatory(required);
    if (parse) option.argParser(parse as (text: string, previous: unknown) => unknown);
    // Commander does this itself as parsing starts, but a command is defined only once it has been chosen.
    if (option.negate) option.default(true);
    parser.addOption(option);
  }
}

function examples(lines: readonly string[]): string {
  return `\nExample${lines.length > 1 ? "s" : ""}:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

function usageErrorOf({ message, code }: CommanderError): UsageError {
  const text = message.replace(/^error: (.)/, (_match, first: string) => first.toUpperCase());
  const [what, suggestion] = text.split(/\n\((.*)\)$/);
  const hint = code === "commander.excessArguments" ? "Put quotes around a message." : "See --help.";
  return new UsageError(`${what.replace(/\.$/, "")}. ${suggestion ?? hint}`);
}
