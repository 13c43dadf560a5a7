import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import type { Profile, ScheduleInfo } from "../../../mod.ts";
import { oneLine, pad, wrap } from "../terminal/text.ts";
import { moment } from "../terminal/units.ts";

/** One paragraph of the list. */
interface Entry {
  readonly name: string;
  readonly kind: string;
  readonly description?: string;
  readonly parts: Readonly<Record<string, readonly string[]>>;
}

const command: Command = {
  examples: ["troupe list", "troupe list --json"],
  async run({ flags, terminal, open }) {
    const troupe = await open({ store: "memory" });
    const profiles = troupe.list();
    const schedules = await troupe.schedules();
    if (flags.json) {
      const agents = profiles.filter(({ type }) => type === "agent");
      terminal.printJson({ agents, workflows: profiles.filter(({ type }) => type !== "agent"), schedules });
      return EXIT.ok;
    }
    const { bold, dim } = terminal.outStyle;
    const entries = [...profiles.map(profileEntry), ...schedules.map(scheduleEntry)].map((
      { name, kind, description = "", parts },
    ) => {
      const indent = Math.max(
        7,
        ...Object.entries(parts).map(([label, { length }]) => length && label.length + 1),
      );
      return [
        `${bold(oneLine(name))} ${dim(`· ${oneLine(kind)}`)}`,
        ...wrap(oneLine(description), terminal.outWidth - 2).map((line) => `  ${line}`),
        ...Object.entries(parts).flatMap(([label, names]) =>
          wrap(oneLine(names.join(", ")), terminal.outWidth - 2 - indent).map((line, at) =>
            `  ${dim(pad(at ? "" : label, indent))}${line}`
          )
        ),
      ].join("\n");
    });
    terminal.print(entries.join("\n\n"));
    return EXIT.ok;
  },
};

export default command;

function profileEntry(profile: Profile): Entry {
  const { name, description } = profile;
  if (profile.type !== "agent") {
    const { type, steps, tools = [] } = profile;
    const parts: Entry["parts"] = type === "code" ? { "uses:": [...steps, ...tools] } : { "steps:": steps };
    return { name, description, kind: `${type} workflow`, parts };
  }
  if (profile.remote) return { name, description, kind: "agent that lives elsewhere", parts: {} };
  const { model, tools, canCall, canSpawn = [] } = profile;
  const kind = model ? `agent on ${model.provider}/${model.name}` : "agent with no model";
  return { name, description, kind, parts: { "tools:": tools, "calls:": canCall, "starts:": canSpawn } };
}

function scheduleEntry({ name, cron, timezone, run, next }: ScheduleInfo): Entry {
  const when = timezone ? `${cron} in ${timezone}` : cron;
  return {
    name,
    kind: "schedule",
    parts: { "runs:": [run], "cron:": [when], "next:": [next ? moment(next) : "never"] },
  };
}
