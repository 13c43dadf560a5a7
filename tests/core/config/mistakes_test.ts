import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { z } from "zod";
import { findErrors } from "../../../actors/analysis/errors.ts";
import { loadConfig } from "../../../core/config/mod.ts";
import { parseYaml } from "../../../core/config/yaml.ts";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { teamOf } from "../../actors/analysis/support.ts";
import { assertLines, clean, load, loadObject } from "./support.ts";

const refused = (files, pattern) =>
  assert.rejects(
    load(files),
    (error) => (assert.match(error.message, pattern), error instanceof ConfigurationError),
  );

async function located({ definition, locate }) {
  return (await findErrors(teamOf([...definition.agents, ...definition.workflows], definition))).map(locate);
}

Deno.test("every mistake comes in one pass, with its place and its mend", async () => {
  const { problems, definition } = await load(`agents:
  - name: a
    sytem_prompt: Hi
    model:
      litellm_model: local/rules
      temperature: 3
      api_key: sk-abcdefghijklmnopqrstuvwxyz
    max_iterations: 2.5
    memory: [true]
    colour: red
  - nam: b
  - name: a
providers: { p: { base_url: "localhost:80", api: respnses, api_key_env: sk-abcdefghijklmnopqrstuvwxyz } }
workflows: [{ name: a, type: loop, steps: a }]
policies: [{ from: a }]
`);
  assertLines(problems, [
    /agents\.yaml:3:5: agents\.a\.sytem_prompt: Unknown key\. Did you mean "system_prompt"\?$/,
    /:6:7: agents\.a\.model\.temperature: Expected a number from 0 to 2, but found 3\./,
    /:7:7: .*api_key_env/,
    /:8:5: .*a whole number from 1 to 10000/,
    /:9:5: .*true or false or a map of keys, but found a list/,
    /:10:5: .*The keys here are name, description/,
    /:11:5: agents\.1\.nam: .*"name"/,
    /:12:5: .*The name "a" is taken/,
    /:13:19: .*http:\/\//,
    /:13:45: .*Did you mean "responses"/,
    /:13:60: .*the name of a variable/,
    /:14:15: .*The name "a" is taken/,
    /:15:12: policies\.0: Add the key "never_reaches"/,
  ]);
  assert.doesNotMatch(JSON.stringify(problems), /sk-abc/);
  assert.deepEqual([definition.agents, definition.workflows], [[{
    type: "agent",
    name: "a",
    model: { id: "local/rules" },
  }], []]);
});

Deno.test("a mistake causes no others, and does not shift the places of those after it", async () => {
  const loaded = await load(`agents:
  - 5
  - name: a
    can_call: [broken, headless, bad_steps]
    tools:
      - { not: text }
      - pya
    model: [x]
workflows:
  - { name: broken, type: sequencial, steps: [a] }
  - { name: headless, type: graph }
  - { name: bad_steps, type: loop, steps: [[a]] }
  - name: g
    type: graph
    entry: a
    edges:
      - { from: a }
      - { from: a, to: a, when: "1 +" }
policies:
  - { tool: pay }
  - { from: ghost, never_reaches: pay }
defaults: { model: nowhere/m }
`);
  assertLines(loaded.problems, [
    /:2:5:/,
    /:6:9:/,
    /:8:5:/,
    /:10:21:.*"sequential"\?/,
    /:11:5:.*"entry"/,
    /:12:44:/,
    /:17:9:.*"to"/,
    /:20:5:/,
  ]);
  assertLines(await located(loaded), [
    /:22:13: defaults.model/,
    /:7:9: agents.a.tools.*"pay"/,
    /:18:27: .*CEL/,
    /:21:7: .*"ghost"/,
  ]);
});

Deno.test("a problem about something that the file does not declare gets no place in it", async () => {
  const { locate } = await load("agents: [{ name: a }]");
  for (const path of [["agents", "built_in_code"], ["limits", "tokens"], []]) {
    assert.deepEqual(locate({ message: "m", path }), { message: "m", path });
  }
});

Deno.test("a merged key is placed where it was written", async () => {
  assertLines((await load("x-a: &a\n  tols: []\nagents:\n  - <<: *a\n    name: a")).problems, [
    /:2:3: agents.a.tols/,
  ]);
});

Deno.test("a mistake in TOML's inline tables has its place, and one in a huge file has its path", async () => {
  const toml = 'agents = [\n  { name = "a" },\n  { name = "b", tols = [] },\n]\n';
  assertLines((await load({ "a.toml": toml })).problems, [/a\.toml:3:17: agents.b.tols/]);
  assertLines((await load({ "a.toml": toml + "#".repeat(300_000) })).problems, [/a\.toml: agents.b.tols/]);
});

Deno.test("mistakes in TOML have lines too", async () => {
  const loaded = await load({
    "a.toml": `[[agents]]
name = "a"
system_prompt = """
[[agents]]
tols = 1
"""
[[agents]] # it's the second
name = "b"
  "tols" = 1
tools = ["nope"]
[agents.model]
litellm_model = "local/rules"
top_p = 2`,
  });
  assertLines(loaded.problems, [/a\.toml:9:3: agents.b.tols/, /:13:1: agents.b.model.top_p/]);
  assertLines(await located(loaded), [/:10:10: agents.b.tools.0/]);
  await refused({ "a.toml": 'a = 1\nkey = "sk-1" oops' }, /^[^\n]*a\.toml:2:\d+: [^\n]*$/);
});

Deno.test("a file without agents says so", async () => {
  assertLines((await load("# nothing yet\n")).problems, [/:1:1: Add the key "agents"/]);
  assertLines((await load("limits: 5")).problems, [/limits: Expected a map/, /Add the key "agents"/]);
  assertLines((await load("plugins: [./team.ts]")).problems, []);
  assertLines((await load("agnets: []")).problems, [/Did you mean "agents"/]);
  assertLines((await load("- name: a")).problems, [/Expected a map of keys, but found a list/]);
  assertLines((await load("agents: { a: {} }")).problems, [/agents: Expected a list, but found a map/]);
});

Deno.test("text that YAML would misread is refused with its place", async () => {
  await refused("agents:\n\t- name: a", /:2:1: .*Indent with spaces/);
  await refused("agents: []\nagents: []", /:2:1: The key "agents" is written twice/);
  await refused("when: !has(vars.x)", /:1:7: .*put it in quotes/);
  await refused("when: ! vars.x", /tag.*put it in quotes/);
  await refused("input: {{ vars.x }}", /A key must be text.*quotes/);
  await refused("a: *b", /No anchor &b/);
  await refused("a: &a [*a]", /No anchor &a/);
  await refused("<<: 5", /merges maps only/);
  await refused("a: 1\n---\nb: 2", /:2:1: A second document/);
});

Deno.test("a file that cannot be read is named", async () => {
  const options = { dir: tmpdir(), env: () => undefined };
  await assert.rejects(
    loadConfig("troupe-absent.yaml", options),
    /troupe-absent\.yaml: There is no such file/,
  );
  await assert.rejects(loadConfig(".", options), /This is a folder/);
  await assert.rejects(loadConfig("a".repeat(300), options), /Cannot read this file/);
});

Deno.test("a config that is too large, too deep or too aliased is refused", async () => {
  const nested = (levels) => `agents: []\nx-a: ${"[".repeat(levels - 1)}1${"]".repeat(levels - 1)}`;
  const aliased = (count) => `agents: []\nx-a: &a 1\nx-b: [${"*a, ".repeat(count)}]`;
  await clean(nested(64));
  await clean(aliased(1000));
  await refused(nested(65), /64 levels/);
  await refused(nested(1_000_000), /64 levels/);
  await refused({ "a.toml": `${"a.".repeat(70)}a = 1` }, /64 levels/);
  await refused(aliased(1001), /1000 times/);
  await refused(
    `a0: &a0 x\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join("\n")}`,
    /1000 times/,
  );
  await refused("#".repeat(5 * 1024 * 1024 + 1), /over 5 MB/);
  await refused(`a: [${"1,".repeat(200_000)}]`, /over 500,000 keys, values and marks/);
  await refused(`a: &a ${"x".repeat(10_000)}\nb: [${"*a, ".repeat(900)}]`, /over 5 MB/);
  const circle = {};
  circle.self = circle;
  await assert.rejects(loadObject(circle), /64 levels/);
});

Deno.test("an object config holds only data", async () => {
  const { problems } = await loadObject({
    agents: [{ name: "a", tools: [{ name: "t", run() {} }], output_schema: z.object({}) }],
    workflows: [{ name: "w", type: "loop", steps: ["a", async () => {}], until: () => true }],
  });
  assertLines(problems, [
    /tools.0: Expected text/,
    /output_schema: .*only data/,
    /steps.1: .*only data/,
    /until: .*only data/,
  ]);
});

Deno.test("parseYaml gives plain data, or an error with a line", () => {
  assert.deepEqual(
    parseYaml("name: a\ntags: [1, b]\n__proto__: c"),
    JSON.parse('{"name":"a","tags":[1,"b"],"__proto__":"c"}'),
  );
  assert.equal(parseYaml(""), null);
  assert.throws(() => parseYaml("a: 1\nb: c: d"), /Line 2, column 4/);
});
