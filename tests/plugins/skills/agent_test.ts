import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { folder } from "../tools/fixture.ts";

Deno.test("an agent with skills is told of them, and loads one without listing the tool", async () => {
  using files = folder({
    "team/agents.yaml": "agents:\n  - { name: pilot, skills: skills }\n  - { name: cook }\n",
    "team/skills/tides/SKILL.md":
      "---\nname: tides\ndescription: Reading tide tables\n---\nThe rule of twelfths.",
    "team/skills/broken/SKILL.md": "No front matter",
  });
  const script = scripted([{ calls: [["load_skill", { name: "tides" }]] }, "At noon.", "No idea."]);
  const warnings = [];
  await using troupe = await createTroupe({
    config: files.path("team/agents.yaml"),
    plugins: [script],
    model: script.model,
    onWarning: (message) => warnings.push(message),
  });
  assert.equal(await troupe.run("pilot", "When is high water?").text(), "At noon.");
  await troupe.run("cook", "When is high water?").text();

  const [first, second, other] = script.requests;
  assert.match(first.system, /- tides: Reading tide tables/);
  assert.doesNotMatch(first.system, /twelfths/);
  assert.equal(
    second.messages.at(-1).content,
    `The rule of twelfths.\n\nThe skill's folder, where its paths start: skills/tides`,
  );
  assert.doesNotMatch(other.system, /tides/);
  assert.deepEqual(other.tools, []);
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /broken.SKILL\.md/);
});
