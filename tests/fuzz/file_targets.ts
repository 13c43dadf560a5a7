// What people write, or save from other programs.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stringify as toToml } from "smol-toml";
import { stringify as toYaml } from "yaml";
import { check } from "../../actors/analysis/mod.ts";
import { BUILTIN_PATTERNS as patterns } from "../../actors/patterns/mod.ts";
import { parseDotenv } from "../../core/config/dotenv.ts";
import { loadConfig } from "../../core/config/mod.ts";
import { expand } from "../../core/config/variables.ts";
import { readRows } from "../../core/rows/mod.ts";
import { cronOf } from "../../core/team/cron.ts";
import { loadCel } from "../../core/team/expression.ts";
import { parseTemplate } from "../../core/team/template.ts";
import { parseDuration } from "../../core/util/duration.ts";
import { splitMarkdown } from "../../plugins/knowledge/passages.ts";
import { indexed, phrasesOf } from "../../plugins/knowledge/query.ts";
import { parseSkill } from "../../plugins/skills/parse.ts";
import { htmlToText } from "../../plugins/tools/web/html.ts";
import { teamOf } from "../actors/analysis/support.ts";
import { CRASH } from "../support/damage.ts";
import { entriesIn, teamWith } from "../support/team.ts";
import type { Target } from "./fuzz.ts";

await loadCel();
const dir = mkdtempSync(join(tmpdir(), "troupe-fuzz-"));
addEventListener("unload", () => rmSync(dir, { recursive: true }));

function saved(name: string, content: string | Uint8Array): string {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

const CONFIG = {
  defaults: { model: { litellm_model: "lab/m", max_tokens: "1_000", extra_params: { a: "${A:-b}" } } },
  providers: { lab: { base_url: "http://127.0.0.1", headers: { key: "${KEY}" }, windows: { m: 32000 } } },
  mcp_servers: { files: { command: "./x", args: ["y"], env: { A: "b" } } },
  retention: "30d",
  agents: [
    { name: "a", system_prompt: "{{ vars.x }}", tools: ["pay"], approval: ["pay"], can_call: ["b"] },
    { name: "b", output_schema: { type: "object", properties: { ok: { enum: ["yes"] } } }, memory: "yes" },
  ],
  workflows: [
    { name: "g", type: "graph", entry: "a", edges: [{ from: "a", to: "w", when: "last == ''" }] },
    { name: "w", type: "wait", signal: "paid", timeout: "3d" },
  ],
  schedules: [{ name: "nightly", cron: "30 2 * * *", run: "g" }],
  budgets: [{ name: "monthly", per: "labels.tenant", period: "month", cost_usd: 50 }],
  policies: [{ tool: "pay", requires: "approval", when: "args.n > 1" }],
};
const CREW = "a:\n  role: &r >\n    {x}\n  llm: lab/m\nb:\n  <<: {goal: *r}\n";
const AGENT_IDS =
  '// Ours.\n{"agents":[{"agent_id":"a","model":"lab/m"}],"mcp":{"servers":{"s":{"command":"x"}}}}';

function config(extension: string, seeds: string[]): Target {
  return {
    name: `config.${extension}`,
    seeds,
    words: [
      "${A}",
      "${A:-",
      "{{ vars.",
      "&r ",
      "*r",
      "<<: ",
      "---\n",
      "- ",
      "/*",
      "```",
      "agents",
      "2030-01-31",
    ],
    async check(text) {
      const env = (name) => name === "KEY" ? "k" : undefined;
      const loaded = await loadConfig(saved(`agents.${extension}`, text), { dir, env, patterns });
      const { definition, problems, locate } = loaded;
      const { errors } = await check(teamOf([...definition.agents, ...definition.workflows], definition));
      for (const { message } of [...problems, ...errors.map(locate)]) assert.doesNotMatch(message, CRASH);
    },
  };
}

function rows(extension: string, seeds: string[]): Target {
  const read = (content) => Array.fromAsync(readRows(saved(`items.${extension}`, content), () => {}));
  return {
    name: `rows.${extension}`,
    seeds,
    words: ['""', '","', "message", "file", "id", "Total", "(kg)", "```", "sep=;\n"],
    async check(text) {
      const found = await read(text);
      assert.ok(found.every(({ line }, index) => line > (found[index - 1]?.line ?? 0)), "lines out of order");
      for (const { problem = "" } of found) assert.doesNotMatch(problem, CRASH);
      if (/[\r\0]/.test(text)) return;
      assert.deepEqual(await read(`\ufeff${text.replaceAll("\n", "\r\n")}`), found);
    },
  };
}

const troupe = await teamWith(() => "done", { store: "memory" });
const exported = (name) => readFileSync(new URL(`../fixtures/${name}.jsonl`, import.meta.url), "utf8");

async function upgraded(text: string): Promise<string> {
  const runId = await troupe.runs.import(text);
  try {
    await troupe.runs.list();
    await troupe.runs.detail(runId);
    await troupe.runs.message(runId);
    await Array.fromAsync(troupe.runs.events(runId, { follow: false }));
    return await troupe.runs.export(runId);
  } finally {
    await troupe.store.delete(runId);
  }
}

export const FILE_TARGETS: Target[] = [
  config("yaml", [toYaml(CONFIG), CREW]),
  config("json", [JSON.stringify(CONFIG), AGENT_IDS]),
  config("toml", [toToml(CONFIG)]),
  {
    name: "dotenv",
    seeds: ["# Keys\nexport A=\"x\\n\ny\" # why\nB=p#q\nC: 'z'\nD=“w”\n"],
    words: ["export ", '="', " #", "“"],
    check(text) {
      const { values, warnings } = parseDotenv(text, ".env");
      assert.ok((warnings.at(-1)?.line ?? 1) <= text.split("\n").length);
      const quoted = Object.entries(values).map(([name, value]) =>
        `${name}="${value.replace(/["\\]/g, "\\$&")}"`
      );
      assert.deepEqual(parseDotenv(quoted.join("\n"), ".env"), { values, warnings: [] });
    },
  },
  {
    name: "variables",
    seeds: ["${A} $${A} ${env:B:-${A}} ${input:c-d}"],
    words: ["${", "${B:-", "${A}"],
    check(text) {
      const env = (name) => name === "A" ? "${NEVER}" : undefined;
      expand(text, env, (name) => assert.notEqual(name, "NEVER"));
    },
  },
  {
    name: "template",
    seeds: [
      "Hi {{ vars.name.substring(1).upperAscii() }}, {{ {'a': '}}'}.a }} {{ other }} {{ labels.tenant }}",
      "{{ vars.list.map(n, n * 2 % 3)[0] }} {{ input.matches('^a+$') ? last.split('', 2) : [steps.?a.orValue('')] }}",
    ],
    words: [
      "{{ vars",
      "{{input",
      "}}",
      ".indexOf('a', 9)",
      ".size()",
      "has(",
      "b'a'",
      "1u",
      "timestamp(",
      "type(",
    ],
    refusal: /^\{\{ .* \}\}: .+$/s,
    check(text) {
      const bindings = { vars: { name: "é😀", list: [1] }, input: "a", last: "abc", steps: {} };
      assert.equal(typeof parseTemplate(text)({ ...bindings, labels: { tenant: "t" } }), "string");
    },
  },
  {
    name: "cron",
    seeds: ["30 2 * * *", "*/5 0 1-5 * JAN-MAR MON#2", "0 0 L 2 *", "@daily"],
    words: ["L", "W", "31", "60", "/0", "SUN"],
    refusal: /is not a cron line|never comes/,
    check(cron) {
      const [first, second] = cronOf({ cron }).nextRuns(2, new Date("2027-03-27T12:00Z"));
      assert.ok(first < second);
    },
  },
  {
    name: "duration",
    seeds: ["500ms", " 1.5 h", "36500d"],
    refusal: /^Expected a duration/,
    check: (text) => assert.equal(parseDuration(`${parseDuration(text)}ms`), parseDuration(text)),
  },
  rows("csv", [
    'Orders\nid,Message,city\n1,"Say ""hi"",\nthen go",Köln\n2,b,\nTotal,3,\n',
    "message;file\na;b.txt\n",
    "message\none, two\n",
  ]),
  rows("jsonl", ['{"id":12345678901234567890,"message":"a"}\n\n{"message":"é","variables":{"n":[1]}}\n']),
  {
    name: "skill",
    seeds: ['---\nname: refund\ndescription: Use when: asked\nmetadata: {"a": [1]}\n---\n# Steps\n'],
    words: ["---\n", "description: ", "&a ", "*a", ">\n "],
    refusal: /^its? /,
    check(text) {
      for (const path of ["refund/SKILL.md", "refund.md"]) {
        assert.match(parseSkill(path, text, () => {}).description, /^.{1,1024}$/);
      }
    },
  },
  {
    name: "passages",
    seeds: [
      `# A\ntext\n## B\n\`\`\`sh\n# no\n\`\`\`\n### C\nmain-\ntenance 合計 ${"😀 word. ".repeat(170)}\n# D`,
    ],
    words: ["\n# ", "\n```", "\n~~~", "-\n", "\u0301"],
    check(text) {
      const passages = splitMarkdown(text);
      assert.ok(passages.every((each) => each.text.length <= 1500));
      const kept = passages.map(({ heading, text }) => `${heading}\n${text}`).join("\n");
      assert.ok(kept.isWellFormed() || !text.isWellFormed(), "half a character");
      assert.deepEqual(new Set(text.match(/[\p{L}\p{N}]/gu)).difference(new Set(kept)), new Set());
      for (const passage of passages) indexed(passage.text);
      for (const phrase of phrasesOf(text)) assert.match(phrase, /^"[^"]+"$/);
    },
  },
  {
    name: "html",
    seeds: [
      '<base href="/a/"><h2>T</h2><ol type="i" start="3" reversed><li value="9"><p>a<sup>2</sup></li></ol>' +
      '<table><tr><td><a href="b">c</a><input type="checkbox" checked></table><pre> d</pre>',
    ],
    words: ["<ol>", "<li>", "<b>", "<a>", "</", "<!--", "&#", "A", "I"],
    check: (text) => htmlToText(text, { address: new URL("http://127.0.0.1/") }),
  },
  {
    name: "export",
    seeds: [
      exported("v1/waiting"),
      exported("v2/completed"),
      await upgraded(exported("v2/waiting")),
      await upgraded(exported("v2/completed")),
    ],
    words: ["run.completed", "run.failed", "run.started", "waiting"],
    async check(text) {
      const once = await upgraded(text);
      assert.deepEqual(entriesIn(await upgraded(once)), entriesIn(once));
    },
  },
];
