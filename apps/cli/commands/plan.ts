import type { RunFit } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT, UsageError } from "../exit.ts";
import { findConfig } from "../open.ts";
import { oneLine } from "../terminal/text.ts";
import { counted, grouped } from "../terminal/units.ts";

/** A change mostly strands many runs for one reason, which is worth reading once. */
const MOST_IDS_SHOWN = 10;

const command: Command = {
  details: "Run it with the new config before you deploy. It calls no model or tool, and changes no run.",
  examples: ["troupe plan", "troupe plan -c next/agents.yaml --store runs.db"],
  async run({ flags, terminal, open }) {
    if (!findConfig(flags)) {
      throw new UsageError("There is no agents.yaml here. Name the new config with -c.");
    }
    const troupe = await open({ recordsOnly: true });
    if (troupe.store.location === "memory") terminal.warn("There is no store here. Name one with --store.");
    const { runs } = await troupe.plan();
    const stranded = runs.filter(({ fits }) => !fits).length;
    if (flags.json) terminal.printJson({ runs });
    else {
      const { red, yellow, bold } = terminal.outStyle;
      const affected = runs.filter(noteOn).sort((a, b) => Number(a.fits) - Number(b.fits));
      for (const group of Map.groupBy(affected, (run) => `${run.name} ${noteOn(run)}`).values()) {
        const [{ name, fits, version }] = group;
        const ids = group.slice(0, MOST_IDS_SHOWN).map(({ runId }) => oneLine(runId));
        const more = group.length > ids.length ? `, and ${grouped(group.length - ids.length)} more` : "";
        terminal.print(
          `${fits ? yellow(version === "recorded" ? version : "changed") : red("stranded")} ${
            counted(group.length, "run")
          } of ${bold(oneLine(name))}`,
        );
        terminal.print(`  ${terminal.safe(oneLine(noteOn(group[0])))}\n  ${ids.join(", ")}${more}\n`);
      }
      const mark = stranded ? terminal.style.red("✗") : terminal.style.green("✓");
      terminal.note(`${mark} ${counted(runs.length, "unfinished run")}, ${grouped(stranded)} stranded`);
    }
    return stranded ? EXIT.failed : EXIT.ok;
  },
};

export default command;

function noteOn({ version, fits, reason }: RunFit): string {
  const route = fits && version === "recorded" &&
    "The route has changed, so each keeps the one that it began on.";
  return [route, reason].filter(Boolean).join(" ");
}
