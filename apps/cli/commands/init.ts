import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Command } from "../command.ts";
import { messageOf } from "../../errors.ts";
import { EXIT, UsageError } from "../exit.ts";
import { configIn } from "../open.ts";
import { STARTER } from "../starter.ts";
import { shellWord } from "../terminal/text.ts";

const command: Command = {
  details: "It needs no key, and overwrites nothing.",
  arguments: { "[dir]": "Where (default: here)" },
  examples: ["troupe init my-team"],
  async run({ args: [dir = "."], flags, terminal }) {
    const { green, dim } = terminal.outStyle;
    // A new agents.yaml would hide a config of another name.
    const config = configIn(dir);
    const written: string[] = [];
    const kept: string[] = [];
    for (const [name, text] of Object.entries(STARTER)) {
      // The cases are for the new config's agent.
      if (name === "evals.yaml" && config) continue;
      const path = name === "agents.yaml" && config ? config : join(dir, name);
      (await create(path, text) ? written : kept).push(path);
    }
    if (flags.json) {
      terminal.printJson({ written, kept });
      return EXIT.ok;
    }
    for (const path of written) terminal.print(`${green("wrote")} ${terminal.safe(path)}`);
    for (const path of kept) terminal.print(`${dim("kept ")} ${terminal.safe(path)}`);
    const tries = config
      ? ["troupe check"]
      : ['troupe run assistant "What is (17 + 4) * 3?"', "troupe chat", "troupe eval evals.yaml"];
    const steps = dir === "." ? tries : [`cd ${shellWord(dir)}`, ...tries];
    terminal.note(["\nNext:", ...steps].join("\n  "));
    terminal.note("\nIf you code with an assistant, have it read SKILL.md in the package @troupe/agents.");
    return EXIT.ok;
  },
};

export default command;

/** Resolves to false where the file is there already. */
async function create(path: string, text: string): Promise<boolean> {
  const refuse = (cause: unknown): never => {
    throw new UsageError(`Cannot write ${path}: ${messageOf(cause)}`, { cause });
  };
  await mkdir(dirname(path), { recursive: true }).catch(refuse);
  return writeFile(path, text, { flag: "wx" }).then(
    () => true,
    (error) => error.code === "EEXIST" ? false : refuse(error),
  );
}
