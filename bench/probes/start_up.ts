// A first answer from a team that is `bare`, or `laden` with plugins that its agent never uses.
// With `list`, it reports every script that V8 was given.

import process from "node:process";
import type { TroupeOptions } from "../../mod.ts";
import { report, verify } from "../harness/cost.ts";
import { open } from "../subjects/agent/troupe.ts";
import { lookup, promptFor, TOOL } from "../task.ts";

const [load, url, dir, list] = process.argv.slice(2);

const LADEN: TroupeOptions = {
  // This process may start no other, so reaching for the server would be a warning.
  mcpServers: { unused: { command: "never-started" } },
  plugins: Array.from({ length: 10 }, (_, index) => ({
    name: `unused_${index}`,
    tools: [{ ...TOOL, name: `unused_${index}`, run: lookup }],
  })),
};

/** The debugger announces the scripts that are already there as it is enabled. */
async function loadedScripts(): Promise<string[]> {
  const session = new (await import("node:inspector/promises")).Session();
  const urls: string[] = [];
  session.connect();
  session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
  await session.post("Debugger.enable");
  session.disconnect();
  return urls;
}

const warnings: string[] = [];
const options = { ...load === "laden" && LADEN, onWarning: (warning: string) => warnings.push(warning) };
const converse = await open({ url, dir, api: "chat", maxSteps: 2 }, options);
verify("The answer", await converse(promptFor({ steps: 1, words: 1, latencyMs: 0 })), "Done");
verify("The first warning", warnings[0], undefined);
report({ scripts: list ? await loadedScripts() : [] });
