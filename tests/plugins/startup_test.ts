import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { IN_CHECKOUT } from "../support/checkout.ts";

const ROOT = import.meta.resolve("../../");
const CORE = ["@marcbachmann/cel-js", "fastest-levenshtein", "xstate", "zod"];
const pathOf = (relative: string) => fileURLToPath(import.meta.resolve(relative));

/** The plugins' modules and packages that a process has loaded once it has run the agent `a`. */
async function loaded(config: object, message: string) {
  const program = ["run", "-A", ...IN_CHECKOUT, pathOf("./loaded_modules.ts")];
  const { stdout } = await promisify(execFile)(Deno.execPath(), [
    ...program,
    JSON.stringify(config),
    "a",
    message,
  ]);
  const files = stdout.split("\n").filter((url) => url.startsWith(ROOT)).map((url) => url.slice(ROOT.length));
  const packages = files.flatMap((file) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(file)?.[1] ?? []);
  const plugins = files.filter((file) => /^plugins\/(?!stores|queue)/.test(file));
  return { packages: [...new Set(packages)].filter((name) => !CORE.includes(name)), plugins: plugins.sort() };
}

const agent = (name: string, rest = {}) => ({ name, model: "local/rules", ...rest });

Deno.test("a plugin loads nothing but its description until a run uses it", async () => {
  const bare = await loaded({ agents: [agent("a")] }, "Hello");
  assert.deepEqual(bare, {
    packages: [],
    plugins: [
      "adapters/google_adk",
      "ask_user",
      "code/declarations",
      "code/mod",
      "knowledge/mod",
      "memory/block",
      "memory/mod",
      "skills/mod",
      "tools/mod",
      "tools/settings",
      "tools/web/address",
    ]
      .map((name) => `plugins/${name}.ts`),
  });

  const idle = await loaded({
    mcp_servers: { files: { command: "never-started" } },
    agents: [
      agent("a", { tools: ["web_fetch", "convert_units", "grep"], knowledge: ["."] }),
      agent("b", { tools: ["files"], skills: ["."], memory: true }),
      { name: "c", adapter: "google-adk", model: "google/gemini-flash-latest" },
    ],
  }, "Hello");
  assert.deepEqual(idle, { ...bare, plugins: [...bare.plugins, "plugins/mcp/mod.ts"].sort() });

  const used = await loaded({ agents: [agent("a", { tools: ["convert_units"] })] }, "Convert 5 kg to lbs");
  assert.deepEqual(used.plugins.filter((file) => !bare.plugins.includes(file)), ["plugins/tools/units.ts"]);
  assert.ok(used.packages.includes("convert"));
});
