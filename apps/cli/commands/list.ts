import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import type { Profile } from "../../../mod.ts";
import { oneLine, pad, wrap } from "../terminal/text.ts";

const command: Command = {
  examples: ["troupe list", "troupe list --json"],
  async run({ flags, terminal, open }) {
    const profiles = (await open({ store: "memory" })).list();
    if (flags.json) {
      const agents = profiles.filter(({ type }) => type === "agent");
      terminal.printJson({ agents, workflows: profiles.filter(({ type }) => type !== "agent") });
      return EXIT.ok;
    }
    const { bold, dim } = terminal.outStyle;
    const entries = profiles.map((profile) =>
      [
        `${bold(oneLine(profile.name))} ${dim(`· ${oneLine(kindOf(profile))}`)}`,
        ...wrap(oneLine(profile.description), terminal.outWidth - 2).map((line) => `  ${line}`),
        ...Object.entries(partsOf(profile)).flatMap(([label, names]) =>
          wrap(oneLine(names.join(", ")), terminal.outWidth - 9).map((line, at) =>
            `  ${dim(pad(at ? "" : label, 7))}${line}`
          )
        ),
      ].join("\n")
    );
    terminal.print(entries.join("\n\n"));
    return EXIT.ok;
  },
};

export default command;

function kindOf(profile: Profile): string {
  if (profile.type !== "agent") return `${profile.type} workflow`;
  return profile.model ? `agent on ${profile.model.provider}/${profile.model.name}` : "agent with no model";
}

function partsOf(profile: Profile): Record<string, readonly string[]> {
  return profile.type === "agent"
    ? { "tools:": profile.tools, "calls:": profile.canCall }
    : { "steps:": profile.steps };
}
