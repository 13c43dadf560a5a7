// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { pluginsAt } from "../../library/setup/plugin_files.ts";
import { createTroupe } from "../../mod.ts";
import { Project, TROUPE } from "../support/cli.ts";
import { callsThenDone, resultsIn, teamWith, tempFolder } from "../support/team.ts";

/** A folder of files, with a config that loads `plugins` for an agent with `tools`. */
async function project(files: Record<string, string>, plugins: string[], tools: string[] = []) {
  const folder = await tempFolder();
  const agents = [{ name: "a", model: "scripted/model", tools }];
  for (
    const [name, text] of Object.entries({ ...files, "agents.json": JSON.stringify({ plugins, agents }) })
  ) {
    mkdirSync(dirname(folder.file(name)), { recursive: true });
    writeFileSync(folder.file(name), text);
  }
  // It also serves as the options of a Troupe, so it lists no other key.
  return Object.assign(Object.create(folder), { config: folder.file("agents.json") });
}

const toolNamed = (name: string, run: string) => `{ name: "${name}", description: "A tool", ${run} }`;

Deno.test("a folder's tools load and run, whether sync, async or generators", async () => {
  const names = ["add", "slow", "count", "stream"];
  await using p = await project(
    {
      "tools/add.ts": `import { sum } from "./shared.mjs";
      export default ${
        toolNamed("add", "run: ({ a, b }: Record<string, number>) => ({ total: sum(a, b) })")
      };`,
      "tools/shared.mjs": "export const sum = (a, b) => a + b;",
      "tools/two.mjs": `
      export const slow = ${toolNamed("slow", "async run() { return await 'late'; }")};
      export const count = ${toolNamed("count", "*run() { yield 'one '; yield 'two'; }")};`,
      "tools/list.mjs": `export default [${
        toolNamed("stream", "async *run() { yield 50; return 'whole'; }")
      }];`,
      ...Object.fromEntries(
        ["_draft.mjs", ".hidden.mjs", "add_test.ts", "add.test.js", "types.d.ts", "notes.md", "deeper/x.mjs"]
          .map((name) => [`tools/${name}`, "throw new Error('loaded');"]),
      ),
    },
    ["tools"],
    names,
  );
  await using troupe = await teamWith(callsThenDone(...names.map((name) => [name, { a: 2, b: 3 }])), p);
  const events = await Array.fromAsync(troupe.run("a", "Go"));
  assert.deepEqual(resultsIn(troupe.requests[1]), ['{"total":5}', "late", "one two", "whole"]);
  const progress = (name: string) =>
    events.filter((event: any) => event.type === "tool.progress" && event.tool === name).map((
      { value }: any,
    ) => value);
  assert.deepEqual([progress("count"), progress("stream")], [["one ", "two"], [50]]);
});

Deno.test("a file's function gets the host, and each part of its plugin is used", async () => {
  await using p = await project(
    {
      ".env": "SHOP_KEY=key-from-the-file",
      "my shop #1.mjs": `export default async (host) => {
      host.secret(host.env("SHOP_KEY"));
      return {
        name: "shop",
        tools: [${toolNamed("leak", 'run: () => "It is " + host.env("SHOP_KEY")')}],
        functions: { tally: ({ variables }) => ({ total: variables.n + 1 }) },
        adapters: [{ name: "Parrot", run: async ({ messages }) => ({ text: messages.at(-1).content }) }],
        workflows: [{ type: "sequential", name: "both", steps: ["tally", "a"] }],
        middleware: { tool: async (call, next) => await next(call) + "!" },
        dispose: () => host.warn("closed"),
      };
    };`,
    },
    ["my shop #1.mjs"],
    ["leak"],
  );
  const troupe = await teamWith(callsThenDone(["leak"]), p);
  const run = troupe.run("both", "Go", { variables: { n: 1 } });
  assert.equal((await run.result).variables.total, 2);
  assert.match(await troupe.runs.export(run.id), /It is \[redacted\]!/);
  assert.equal(await troupe.run(troupe.member("polly", { adapter: "PARROT" }), "Hello").text(), "Hello");
  await troupe.close();
  assert.deepEqual(troupe.warnings, ["closed"]);
});

Deno.test("every plugin that fails to load is named with its cause, and the others are closed", async () => {
  const broken = {
    "syntax.mjs": ["export default {", /Expected|Unexpected/i],
    "throws.mjs": ["throw new Error('No licence');", /No licence/],
    "null.mjs": ["export default () => { throw null; };", /null/],
    "imports.mjs": ["import './absent.mjs';", /absent\.mjs/],
    "empty.mjs": ["export const x = 1;", /neither a plugin by default, nor any tool/],
    "nothing.mjs": ["export default () => {};", /an object with a name/],
    "execute.mjs": [
      `export default ${toolNamed("pay", "execute() {}")};`,
      /"pay" of its tools has no run function/,
    ],
    "nameless.mjs": ["export const t = { description: 'Pays', run() {} };", /tool: it has no name/],
    "taken.mjs": [`export default ${toolNamed("echo", "run() {}")};`, /"echo": the name is taken/],
  } as const;
  await using p = await project({
    ...Object.fromEntries(Object.entries(broken).map(([name, [text]]) => [name, text])),
    "good.mjs": "export default (host) => ({ name: 'good', dispose: () => host.warn('closed') });",
  }, [...Object.keys(broken), "absent.ts", "good.mjs"]);
  const warnings: string[] = [];
  const error: any = await teamWith([], { ...p, onWarning: (each) => warnings.push(each) }).catch((error) =>
    error
  );
  assert.equal(error.name, "ConfigurationError");
  const expected = [...Object.entries(broken), ["absent.ts", ["", /no such file or folder/]] as const];
  assert.equal(error.problems.length, expected.length, error.message);
  for (const [index, [name, [, cause]]] of expected.entries()) {
    const { message, path, line } = error.problems[index];
    assert.deepEqual([path, line], [["plugins", index], 1]);
    assert.ok(message.startsWith(`Cannot load the plugin ${p.file(name)}: `), message);
    assert.match(message.split(`${name}: `).slice(1).join(), cause);
  }
  assert.deepEqual(warnings, ["closed"]);
});

Deno.test("a plugin that never finishes loading is given up", async () => {
  await using p = await project({ "stuck.mjs": "export default () => new Promise(() => {});" }, []);
  const [{ source }] = await pluginsAt(p.file("stuck.mjs"), 20);
  await assert.rejects((source as any)({}), /still loading after 20 ms/);
});

Deno.test("a part of the wrong shape is refused at once, as is a misspelt key", async () => {
  const slips = [
    [{ tools: {} }, /tools must be a list/],
    [{ tools: [null] }, /item 1 of its tools has no run/],
    [{ providers: [{ name: "p", complete() {} }] }, /"p" of its providers has no stream/],
    [{ adapters: [{ name: "x" }] }, /"x" of its adapters has no run/],
    [{ functions: [() => {}] }, /functions must be an object/],
    [{ functions: { tally: 1 } }, /functions\.tally must be a function/],
    [{ middleware: () => {} }, /middleware must be an object/],
    [{ middleware: [{ tools() {} }] }, /middleware must be an object/],
    [{ dispose: true }, /dispose must be a function/],
    [{ tool: [] }, /"tool"\. Did you mean "tools"/],
  ] as const;
  for (const [slip, message] of slips) {
    await assert.rejects(createTroupe({ plugins: [{ name: "shop", ...slip } as any] }), { message });
  }
});

Deno.test("a file that has changed is loaded again by the next Troupe", async () => {
  await using p = await project({ "t.mjs": `export default ${toolNamed("before", "run() {}")};` }, ["t.mjs"]);
  await using first = await teamWith([], p);
  writeFileSync(p.file("t.mjs"), `export default ${toolNamed("after", "run() {}")};`);
  utimesSync(p.file("t.mjs"), 1, 1);
  await using second = await teamWith([], p);
  assert.deepEqual([first, second].map(({ tools }) => tools.list().at(-1)!.name), ["before", "after"]);
});

Deno.test("under the checkout's config a plugin finds its own project's packages, and otherwise is told how", async () => {
  await using project = new Project({
    "agents.yaml": { plugins: ["greet.mjs"], agents: [{ name: "a", adapter: "greet" }] },
    "greet.mjs": `import text from "greeting";
      export default { name: "greet", adapters: [{ name: "greet", run: () => ({ text }) }] };`,
    "package.json": { dependencies: { greeting: "1.0.0" } },
    "node_modules/greeting/package.json": {
      name: "greeting",
      version: "1.0.0",
      type: "module",
      main: "index.js",
    },
    "node_modules/greeting/index.js": "export default 'Hello from a package';",
  });
  const found = await project.start(["run", "a", "Hi"]).ended;
  assert.match(found.stdout, /Hello from a package/, found.stderr);
  const command = TROUPE.flatMap((word) => word === "--config" ? ["--node-modules-dir=auto", word] : word);
  const lost = await project.start(["run", "a", "Hi"], { command }).ended;
  assert.match(lost.stderr, /greet\.mjs.*"greeting".*--node-modules-dir=manual/);
});
