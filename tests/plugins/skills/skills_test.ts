import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { symlinkSync } from "node:fs";
import { listSkills } from "../../../plugins/skills/catalog.ts";
import { skills } from "../../../plugins/skills/mod.ts";
import { folder, load } from "../tools/fixture.ts";

const agent = { skills: ["skills"] };
const tides =
  "---\nname: tides\ndescription: >\n  Reading tide\n  tables\nowner: { team: sea }\n---\nThe rule of twelfths.\n\n---\nMore.\n";

Deno.test("the prompt has names and descriptions, and load_skill brings the rest", async () => {
  using files = folder({
    "skills/sea/tides/SKILL.md": tides,
    "skills/sea/tides/references/ports.md": "Dover",
    "skills/Refund steps.md": "# Giving a refund\n\nAsk for the receipt.",
    "skills/README.md": "About these skills",
  });
  const { call, instructions, warnings } = load(skills, files);
  assert.deepEqual((await instructions({ agent })).split("\n").slice(1), [
    "- Refund steps: Giving a refund",
    "- tides: Reading tide tables",
  ]);
  assert.equal(
    await call("load_skill", { name: "tides" }, { agent }),
    `The rule of twelfths.\n\n---\nMore.\n\nThe skill's folder, where its paths start: skills/sea/tides`,
  );
  assert.equal(await call("load_skill", { name: "tides", file: "references/ports.md" }, { agent }), "Dover");
  assert.match(await call("load_skill", { name: "refund steps" }, { agent }), /receipt/);
  await assert.rejects(call("load_skill", { name: "tide" }, { agent }), /You have: Refund steps, tides/);
  await assert.rejects(call("load_skill", { name: "tides" }), /You have: none/);
  assert.deepEqual(warnings, []);
});

Deno.test("a skill saved on Windows reads the same, and unknown front matter is kept", async () => {
  using files = folder({ "SKILL.md": Buffer.from("\uFEFF" + tides.replaceAll("\n", "\r\n"), "utf16le") });
  const [skill] = await listSkills([files.dir], assert.fail);
  assert.deepEqual([skill.description, skill.frontMatter.owner], ["Reading tide tables", { team: "sea" }]);
});

Deno.test("front matter reads the same with no-break spaces, or a colon in a bare description", async () => {
  using files = folder({
    "a/SKILL.md": tides.replaceAll(" ", "\u00a0"),
    "b/SKILL.md": '---\ndescription: Use when: asked for "ports" \nlicense: MIT\n---\nDover',
  });
  assert.deepEqual(
    (await listSkills([files.dir], assert.fail)).map(({ name, description }) => [name, description]),
    [["tides", "Reading tide tables"], ["b", 'Use when: asked for "ports"']],
  );
});

Deno.test("a file cannot leave its skill's folder", async () => {
  using files = folder({
    "skills/tides/SKILL.md": tides,
    "skills/tides/.env": "KEY=1",
    "skills/notes.txt": "private",
  });
  symlinkSync("../notes.txt", files.path("skills/tides/link"));
  const read = (file) => load(skills, files).call("load_skill", { name: "tides", file }, { agent });
  for (const file of ["../notes.txt", files.path("skills/notes.txt"), "link"]) {
    await assert.rejects(read(file), /outside the skill's folder/);
  }
  await assert.rejects(read(".env"), /private/);
  await assert.rejects(read("gone.md"), /"gone.md" of the skill "tides": it does not exist/);
});

Deno.test("each broken skill is skipped with a warning that names it", async () => {
  const broken = {
    "bare": ["Only a body", /needs a description/],
    "binary": ["\0\0\0\0", /binary/],
    "huge": [tides + "x".repeat(1e6), /over 1000000 bytes/],
    "name": ["---\nname: [a, b]\ndescription: d\n---", /name must be a short line of text/],
    "open": ["---\nname: open\n", /no closing/],
    "twin": [tides, /already has the name "tides"/],
    "yaml": ["---\nname: yaml\ndescription: - when\n---", /not YAML.*line 3/i],
  };
  using files = folder({ "a/SKILL.md": tides });
  for (const [name, [text]] of Object.entries(broken)) {
    files.write(`${name}/SKILL.md`, text);
  }
  symlinkSync(".", files.path("circle"));
  const warnings = [];
  const found = await listSkills([files.dir, files.path("missing")], (message) => warnings.push(message));
  assert.deepEqual(found.map(({ name }) => name), ["tides"]);
  assert.match(warnings.pop(), /missing: it does not exist/);
  Object.entries(broken).forEach(([name, [, message]], index) => {
    assert.ok(warnings[index].includes(files.path(`${name}/SKILL.md`)));
    assert.match(warnings[index], message);
  });
});

Deno.test("a skill whose name is a title is loaded, with a warning", async () => {
  using files = folder({ "skills/tides/SKILL.md": tides.replace("name: tides", "name: Tide Tables") });
  const { call, instructions, warnings } = load(skills, files);
  assert.match(await instructions({ agent }), /^- Tide Tables: Reading tide tables$/m);
  assert.match(warnings[0], /SKILL\.md is loaded, but its name "Tide Tables" should be/);
  assert.match(await call("load_skill", { name: "tide tables" }, { agent }), /twelfths/);
});

Deno.test("a skill with disable-model-invocation is listed for people, and kept from the model", async () => {
  using files = folder({
    "skills/deploy/SKILL.md": "---\ndescription: Deploying\ndisable-model-invocation: true\n---\nPush it.",
    "skills/deploy/hosts.md": "Lund",
    "skills/tides/SKILL.md": tides.replace("owner:", "disable-model-invocation: false\nowner:"),
  });
  const { call, instructions } = load(skills, files);
  const loading = (args) => call("load_skill", args, { agent });
  assert.deepEqual((await instructions({ agent })).split("\n").slice(1), ["- tides: Reading tide tables"]);
  await assert.rejects(loading({ name: "deploy" }), /Only a person can start/);
  await assert.rejects(loading({ name: "deploy", file: "./SKILL.md" }), /Only a person can start/);
  await assert.rejects(loading({ name: "other" }), /You have: tides\./);
  assert.equal(await loading({ name: "deploy", file: "hosts.md" }), "Lund");
  assert.deepEqual((await listSkills([files.dir], assert.fail)).map(({ name }) => name), ["deploy", "tides"]);
});

Deno.test("load_skill says that it changes nothing", () => {
  assert.equal(skills({}).tools[0].readOnly, true);
});
