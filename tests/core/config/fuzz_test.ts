import assert from "node:assert/strict";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { check } from "../../../actors/analysis/mod.ts";
import { parseYaml } from "../../../core/config/yaml.ts";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { loadCel } from "../../../core/team/expression.ts";
import { parseTemplate } from "../../../core/team/template.ts";
import { teamOf } from "../../actors/analysis/support.ts";
import { load, loadObject } from "./support.ts";

await loadCel();

const native = {
  defaults: { model: { litellm_model: "lab/m", max_tokens: 5, extra_params: { a: 1 } } },
  providers: {
    lab: { base_url: "http://h.test", headers: { a: "b" }, prices: { m: { input: 1, output: 2 } } },
  },
  mcp_servers: { files: { command: "x", args: ["y"], env: { A: "b" }, cwd: "." } },
  limits: { max_steps: 9, cost_usd: 1 },
  agents: [
    {
      name: "a",
      system_prompt: "{{ vars.x }}",
      tools: ["pay"],
      approval: ["pay"],
      can_call: ["b"],
      fallback: ["lab/n"],
      skills: ["s"],
    },
    {
      name: "b",
      model: { provider: "lab", model_name: "m" },
      planning: { depth: 1 },
      memory: { max_results: 1 },
    },
  ],
  workflows: [
    {
      name: "g",
      type: "graph",
      entry: "a",
      edges: [{ from: "a", to: "b", when: "last == ''" }, { from: "b", to: "__END__" }],
    },
    {
      name: "d",
      type: "dag",
      steps: [{ name: "a" }, { name: "z", run: "g", needs: ["a"], input: "x", tools: ["ping"] }],
    },
    { name: "s", type: "swarm", entry: "a", steps: ["a", "b"] },
    { name: "m", type: "map", over: "vars.x", run: "l" },
    { name: "l", type: "loop", steps: ["d"], until: "true" },
  ],
  policies: [{ tool: "pay", requires: "approval", when: "args.n > 1" }, {
    from: "b",
    never_reaches: "files",
  }],
};
const agentIds = {
  agents: [{ agent_id: "a", role: "main", max_steps: 2, model: "lab/m" }, { agent_id: "b" }],
  agent_settings: { timeout_ms: 1 },
  mcp: { servers: { s: { url: "http://h.test" } } },
  tools: [{ name: "t", base_url: "http://h.test", auth_ref: "T" }],
};
const crew = { a: { role: "{x}", goal: "g", llm: { model_name: "m" } }, b: { backstory: "b" } };

function pathsIn(value, path = []) {
  const members = typeof value === "object" ? Object.entries(value) : [];
  return members.flatMap(([key, member]) => [[...path, key], ...pathsIn(member, [...path, key])]);
}

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    "a",
    "g",
    "l",
    "m",
    "",
    "__END__",
    "__proto__",
    "constructor",
    "${X}",
    "{{ vars. }}",
    "/",
    -1,
    1e300,
    [],
    {},
    [[]],
    null,
  ),
);

async function assertCheckable({ definition, locate }) {
  const { errors, bounds } = await check(teamOf([...definition.agents, ...definition.workflows], definition));
  for (const figure of Object.values(bounds).flatMap(Object.values)) {
    assert.ok(figure === null || figure >= 0);
  }
  return errors.map(locate);
}

Deno.test("a config with any values swapped in still loads and checks", async () => {
  const damaged = (base) =>
    fc.array(fc.tuple(fc.constantFrom(...pathsIn(base)), junk), { minLength: 1, maxLength: 3 }).map(
      (edits) => {
        const data = structuredClone(base);
        for (const [path, value] of edits.sort(([a], [b]) => b.length - a.length)) {
          path.slice(0, -1).reduce((each, key) => each[key], data)[path.at(-1)] = structuredClone(value);
        }
        return data;
      },
    );
  await fc.assert(
    fc.asyncProperty(fc.oneof(...[native, native, agentIds, crew].map(damaged)), async (data) => {
      const before = JSON.stringify(data);
      const { definition, problems, locate } = await loadObject(data);
      await assertCheckable({ definition, locate });
      assert.equal(JSON.stringify(data), before);
      // What stands in for a mistake must never be run.
      if (JSON.stringify(definition).includes("local/rules")) assert.notDeepEqual(problems, []);
    }),
    { seed: 3, numRuns: 1000 },
  );
});

Deno.test("a file with any typing slips loads or is refused, and each mistake has a place in it", async () => {
  const original = stringify(native);
  const slip = fc.tuple(
    fc.nat(original.length),
    fc.nat(3),
    fc.constantFrom("", ..."\n\t :-[]{}\"'#&*!|>?,\0é"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(slip, { minLength: 1, maxLength: 3 }), async (slips) => {
      const text = slips.reduce(
        (each, [at, cut, typed]) => each.slice(0, at) + typed + each.slice(at + cut),
        original,
      );
      const loaded = await load(text).catch((
        error,
      ) => (assert.ok(error instanceof ConfigurationError, error.stack), error));
      if (loaded.definition) await assertCheckable(loaded);
      for (const { line, column } of loaded.problems) {
        assert.ok(column <= text.split("\n")[line - 1].length + 1);
      }
    }),
    { seed: 4, numRuns: 200 },
  );
});

Deno.test("any JSON reads back from its JSON and its YAML", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 3 }), (value) => {
      const json = JSON.stringify(value);
      assert.equal(JSON.stringify(parseYaml(json)), json);
      assert.equal(JSON.stringify(parseYaml(stringify(JSON.parse(json)))), json);
    }),
    { seed: 5, numRuns: 300 },
  );
});

Deno.test("a template keeps foreign braces, and never evaluates what it inserts", () => {
  const braces = fc.string({
    unit: fc.constantFrom("{", "}", "{{", "}}", " ", "name", '"', "\n", "$&", "variables"),
  });
  const inserted = fc.string({ unit: fc.constantFrom("{{ input }}", "$&", "{{", "}}", "é") });
  fc.assert(
    fc.property(braces, braces, inserted, (before, after, x) => {
      assert.equal(
        parseTemplate(`${before}{{ vars.x }}${after}`)({ vars: { x }, input: "no" }),
        before + x + after,
      );
    }),
    { seed: 6, numRuns: 500 },
  );
});

Deno.test("any template parses, or is refused in one line", () => {
  const unit = fc.constantFrom(
    "{{ vars",
    "{{input",
    " }}",
    ".a",
    "[",
    "]",
    "'",
    "+",
    "1",
    "{",
    "}",
    "(",
    " ",
  );
  fc.assert(
    fc.property(fc.string({ unit }), (source) => {
      try {
        parseTemplate(source);
      } catch (error) {
        assert.match(error.message, /^\{\{ .* \}\}: .+$/);
      }
    }),
    { seed: 7, numRuns: 500 },
  );
});
