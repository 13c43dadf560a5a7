import assert from "node:assert/strict";
import { BUILTIN_PATTERNS } from "../../actors/patterns/mod.ts";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { COMMANDS } from "../../apps/cli/commands.ts";
import { loadConfig } from "../../core/config/mod.ts";
import { fileSource } from "../../core/config/source.ts";
import race from "../../examples/race/race.ts";
import { editorSchema } from "../../core/config/schema/editor.ts";
import { checkConfig, createTroupe, formatProblem } from "../../mod.ts";
import { loadSuite } from "../../testing/eval/suite.ts";
import { runnerOf } from "../../library/setup/assemble.ts";
import { referencePages } from "../../scripts/write_reference.ts";
import { CHECKOUT, deno, exec, read } from "../support/checkout.ts";
import { tempFolder } from "../support/team.ts";
import { allBlocks, blocksIn, PAGES, scratchInCheckout } from "./pages.ts";

Deno.test("every YAML snippet is a valid config", async () => {
  await using folder = await tempFolder();
  const patterns = [...BUILTIN_PATTERNS, ...race.patterns];
  const mistakes = [];
  for (const { name, code } of allBlocks("yaml")) {
    const config = folder.file(`${name}.yaml`);
    await writeFile(config, code);
    // The plugin files that a snippet names are not here, so only its form can be checked.
    const problems = /^plugins:/m.test(code)
      ? (await loadConfig(config, { dir: folder.path, env: () => undefined, patterns }))
        .problems
      : (await checkConfig({ config, env: {}, defaultModel: "local/rules" }))
        .errors;
    mistakes.push(...problems.map(formatProblem));
  }
  assert.deepEqual(mistakes, []);
});

Deno.test("every eval snippet loads, given a team with the agents and tools that it names", async () => {
  await using folder = await tempFolder();
  const snippets = allBlocks("yaml eval");
  assert.ok(snippets.length > 0);
  for (const { name, code } of snippets) {
    const path = folder.file(`${name}.yaml`);
    await writeFile(path, code);
    const { data } = await fileSource(path);
    const parts = [data, ...data.cases];
    const named = (namesIn) => [...new Set(parts.flatMap(namesIn))];
    const tools = named(({ tools = {}, deny = [], allow = [] }) => [...Object.keys(tools), ...deny, ...allow])
      .map((name) => ({ name, description: name, run: () => "" }));
    await using troupe = await createTroupe({
      defaultModel: "local/rules",
      env: { ANTHROPIC_API_KEY: "for the judge, who is not asked" },
    });
    const agents = named(({ run }) => run ?? []).map((name) => troupe.agent({ name, tools }));
    for (const recording of named(({ recording }) => recording ?? []).map((file) => folder.file(file))) {
      const { runId } = await troupe.run(agents[0], "Hello").result;
      await mkdir(dirname(recording), { recursive: true });
      await writeFile(recording, await troupe.runs.export(runId));
    }
    assert.equal((await loadSuite(runnerOf(troupe), path)).cases.length, data.cases.length);
  }
});

Deno.test("no YAML snippet has a label that keeps it from being checked", () => {
  const labels = PAGES.flatMap((page) => read(page).match(/(?<=^ *```)ya?ml.*/gm) ?? []);
  assert.deepEqual([...new Set(labels)].sort(), ["yaml", "yaml eval"]);
});

Deno.test("the config's page names every key of the schema", () => {
  const keys = new Set();
  JSON.stringify(editorSchema(BUILTIN_PATTERNS), (name, value) => {
    if (name === "properties") { for (const key of Object.keys(value)) keys.add(key); }
    return value;
  });
  const named = read("docs/config.md").replace(/^```.*?^```$/gms, "").match(/`[^`]+`/g).join(" ").match(
    /[\w$]+/g,
  );
  assert.ok(keys.size > 100);
  assert.deepEqual([...keys].filter((key) => !named.includes(key)), []);
});

Deno.test("the reference pages are what `deno task reference` writes", async () => {
  for (const { file, text } of await referencePages()) assert.equal(readFileSync(file, "utf8"), text);
});

Deno.test("every troupe command in a shell snippet exists, with its flags", async () => {
  const common = await deno("task", "-q", "troupe", "--help");
  const lines = allBlocks("sh").flatMap(({ code }) =>
    code.replaceAll("\\\n", "").match(/(?<=(?:^|\s)troupe )[a-z][^|>#&\n]*/gm) ?? []
  );
  assert.ok(lines.length > 20);
  for (const line of lines) {
    const name = Object.keys(COMMANDS).find((name) => `${line} `.startsWith(`${name} `));
    assert.ok(name, line);
    const known = `${common} ${Object.keys((await COMMANDS[name][1]()).default.options ?? {}).join(" ")} `;
    for (const flag of line.match(/(?<= )--[a-z-]+/g) ?? []) {
      assert.ok(known.includes(`${flag} `), `${flag} in ${line}`);
    }
  }
});

Deno.test("every link leads somewhere, and the README lists every page", () => {
  const anchorsOf = (page) =>
    read(page).match(/^#+ .*/gm).map((line) =>
      line.toLowerCase().replace(/^#+ |[^\w -]/g, "").replaceAll(" ", "-")
    );
  const broken = PAGES.flatMap((page) =>
    Array.from(
      read(page).replace(/^```.*?^```$/gms, "").matchAll(
        /\]\((?!https?:)([^)#]*)#?([^)]*)\)/g,
      ),
      ([link, path, anchor]) => {
        const target = path ? posix.join(page, "..", path) : page;
        return existsSync(join(CHECKOUT, target)) &&
            (!anchor || anchorsOf(target).includes(anchor))
          ? []
          : `${page}: ${link}`;
      },
    ).flat()
  );
  assert.deepEqual(broken, []);
  assert.deepEqual(
    PAGES.filter((page) => page.startsWith("docs/") && !read("README.md").includes(`(${page})`)),
    [],
  );
});

Deno.test("the README's command, and its script on its config, give their answers", async () => {
  const [, message] = /task troupe run assistant "(.*)"/.exec(
    read("README.md"),
  );
  assert.match(
    await deno(
      "task",
      "-q",
      "troupe",
      "run",
      "assistant",
      message,
      "--store=memory",
      "--model=local/rules",
    ),
    /= 63/,
  );

  await using scratch = await scratchInCheckout();
  await writeFile(
    join(scratch.path, "agents.yaml"),
    blocksIn("README.md", "yaml")[0].code,
  );
  await writeFile(
    join(scratch.path, "main.ts"),
    blocksIn("README.md", "ts")[0].code,
  );
  assert.match(
    await exec([Deno.execPath(), "run", "-RWE", "main.ts"], scratch.path, {
      TROUPE_MODEL: "",
    }),
    /= 59\.97/,
  );
});
