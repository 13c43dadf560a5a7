import { atMost, type Figure } from "../figure.ts";
import { type Effort, FULL } from "../harness/effort.ts";
import { startMock } from "../harness/mock.ts";
import { medians, probe, scratch } from "../harness/sample.ts";

/** What the core and the Chat Completions provider import. Any other package is a plugin's. */
const NEEDED = [
  "xstate",
  "openai",
  "eventsource-parser",
  "fastest-levenshtein",
  "@cfworker/json-schema",
  "@marcbachmann/cel-js",
  "@pydantic/genai-prices",
];
const STARTS_A_ROUND = 5;

/** What plugins that nobody uses, built in or declared, add to the time from a start to a first answer. */
export async function measure({ rounds }: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  using dir = scratch();
  const start = (
    load: string,
    ...rest: string[]
  ): Promise<{ scripts: string[]; totalMs: number }> =>
    probe<{ scripts: string[] }>("probes/start_up.ts", [load, mock.url, dir.path, ...rest]);

  const { scripts } = await start("laden", "list");
  const packages = new Set(
    scripts.flatMap((url) => /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? []),
  );
  if (!packages.has("xstate")) {
    throw new Error("The list of loaded scripts is not complete.");
  }
  const needless = [...packages].filter((name) => !NEEDED.includes(name));
  const modules = scripts.filter((url) => url.startsWith(new URL("../../plugins/", import.meta.url).href));

  const trials = ["bare", "laden"].map((load) => async (): Promise<number> => (await start(load)).totalMs);
  const [bare, laden] = await medians(trials, STARTS_A_ROUND * rounds);
  return [
    { name: "Start to first answer", value: bare, unit: "ms" },
    // A file that the config names must be imported, to learn what it holds.
    {
      name: "The same, naming ten plugin files and an MCP server that no agent uses",
      value: laden,
      unit: "ms",
    },
    atMost(0, {
      name: `Packages loaded for unused plugins${needless.length ? `: ${needless.join(", ")}` : ""}`,
      value: needless.length,
      unit: "packages",
    }),
    {
      name: "Modules of the built-in plugins that are loaded",
      value: modules.length,
      unit: "modules",
    },
  ];
}
