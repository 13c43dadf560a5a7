import assert from "node:assert/strict";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { check } from "../../../actors/analysis/mod.ts";
import { parseYaml } from "../../../core/config/yaml.ts";
import { ConfigurationError, formatProblem } from "../../../core/data/errors.ts";
import { cronOf } from "../../../core/team/cron.ts";
import { loadCel } from "../../../core/team/expression.ts";
import { parseTemplate } from "../../../core/team/template.ts";
import { parseDuration } from "../../../core/util/duration.ts";
import { teamOf } from "../../actors/analysis/support.ts";
import { CRASH, damaged, mistyped } from "../../support/damage.ts";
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

const waiting = {
  defaults: { model: "lab/m" },
  providers: { lab: { base_url: "http://h.test", windows: { m: 32000 } } },
  agents: [{
    name: "a",
    tools: ["pay", "ping"],
    approval: ["pay"],
    approval_timeout: "48h",
    tool_search: true,
  }],
  workflows: [
    { name: "l", type: "wait", for: "1h" },
    {
      name: "m",
      type: "wait",
      signal: "carrier",
      timeout: "3d",
      schema: { type: "object", required: ["id"] },
    },
    { name: "g", type: "graph", entry: "m", undo: true, edges: [{ from: "m", to: "a", on_error: true }] },
  ],
  schedules: [{
    name: "nightly",
    cron: "30 2 * * *",
    timezone: "Europe/Berlin",
    run: "g",
    variables: { a: 1 },
  }],
  budgets: [{ name: "monthly", per: "labels.tenant", period: "month", cost_usd: 50 }],
  policies: [{ tool: "pay", after: "ping" }, { tool: "pay", at_most: 3 }],
};

const LIKELY = ["a", "g", "l", "m", "__END__", "{{ vars. }}", "0s", "99999d", "0 0 31 2 *", "labels."];

async function assertCheckable({ definition, locate }) {
  const { errors, bounds } = await check(teamOf([...definition.agents, ...definition.workflows], definition));
  for (const figure of Object.values(bounds).flatMap(Object.values)) {
    assert.ok(figure === null || figure >= 0);
  }
  return errors.map(locate);
}

Deno.test("a config with any values swapped in still loads and checks", async () => {
  const configs = [native, native, waiting, waiting, agentIds, crew].map((base) => damaged(base, LIKELY));
  await fc.assert(
    fc.asyncProperty(fc.oneof(...configs), async (data) => {
      const before = JSON.stringify(data);
      const { definition, problems, locate } = await loadObject(data);
      await assertCheckable({ definition, locate });
      assert.equal(JSON.stringify(data), before);
      for (const { message } of problems) assert.doesNotMatch(message, CRASH);
      // What stands in for a mistake must never be run.
      if (JSON.stringify(definition).includes("local/rules")) assert.notDeepEqual(problems, []);
    }),
    { seed: 3, numRuns: 400 },
  );
});

Deno.test("a file with any typing slips loads or is refused, and each mistake has a place in it", async () => {
  await fc.assert(
    fc.asyncProperty(fc.oneof(mistyped(stringify(native)), mistyped(stringify(waiting))), async (text) => {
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

Deno.test("any duration is a whole number of milliseconds, or is refused with the forms that work", () => {
  const unit = fc.constantFrom(..."0019.-+e smhdw", "ms", "99999", "Infinity");
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit, maxLength: 5 }), fc.double(), fc.jsonValue()), (duration) => {
      try {
        return Number.isSafeInteger(parseDuration(duration));
      } catch (error) {
        return /^Expected a duration such as/.test(error.message);
      }
    }),
    { seed: 8, numRuns: 1000 },
  );
});

Deno.test("any schedule that loads has times that move forward, and any other is refused by its key", async () => {
  const lines = ["30 2 * * *", "*/5 0 1-5 L * MON#2", "0 0 29 2 *", "@daily"];
  const cron = fc.oneof(...lines.map((line) => mistyped(line, "0123569 */-,?#LW+:")));
  const timezone = fc.oneof(
    fc.constantFrom("Australia/Lord_Howe", "+05:30", "utc"),
    mistyped("Europe/Berlin"),
  );
  await fc.assert(
    fc.asyncProperty(cron, timezone, async (cron, timezone) => {
      const schedules = [{ name: "s", cron, timezone, run: "a" }];
      const agents = [{ name: "a", model: "local/rules" }];
      const { definition, problems, locate } = await loadObject({ agents, schedules });
      const mistakes = [...problems, ...await assertCheckable({ definition, locate })];
      for (const mistake of mistakes) {
        assert.match(formatProblem(mistake), /schedules/);
        assert.doesNotMatch(mistake.message, CRASH);
      }
      if (mistakes.length) return;
      const times = cronOf(definition.schedules[0]).nextRuns(3, new Date("2027-03-27T12:00Z")).map(Number);
      assert.ok(times.length > 0 && times.every((time, index) => time > (times[index - 1] ?? 0)));
    }),
    { seed: 9, numRuns: 300 },
  );
});
