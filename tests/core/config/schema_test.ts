import assert from "node:assert/strict";
import { BUILTIN_PATTERNS as patterns } from "../../../actors/patterns/mod.ts";
import { readFileSync } from "node:fs";
import { editorSchema } from "../../../core/config/schema/editor.ts";
import { validate } from "../../../core/team/schema.ts";

const shipped = JSON.parse(readFileSync(new URL("../../../agents.schema.json", import.meta.url), "utf8"));

Deno.test("agents.schema.json is what scripts/write_schema.ts writes today", () => {
  assert.deepEqual(shipped, JSON.parse(JSON.stringify(editorSchema(patterns))));
});

Deno.test("every key in the schema has a description", () => {
  const bare = [];
  JSON.stringify(shipped, (key, value) => {
    if (key === "properties") bare.push(...Object.keys(value).filter((name) => !value[name].description));
    return value;
  });
  assert.deepEqual(bare, []);
});

Deno.test("the schema takes short forms, and refuses mistakes", async () => {
  const fits = async (agent) =>
    !(await validate(shipped, { "x-a": 1, agents: [{ name: "a", ...agent }] })).problem;
  for (
    const agent of [{ tools: "one" }, { tools: null }, { max_iterations: "3" }, {
      model: { max_tokens: "${N}", top_k: null },
    }]
  ) {
    assert.ok(await fits(agent), JSON.stringify(agent));
  }
  for (
    const agent of [{ tols: [] }, { name: "a b" }, { max_iterations: "many" }, { model: { temperature: 3 } }]
  ) {
    assert.ok(!await fits(agent), JSON.stringify(agent));
  }
});
