import assert from "node:assert/strict";
import { splitMarkdown } from "../../../plugins/knowledge/passages.ts";
import { parseSkill } from "../../../plugins/skills/parse.ts";

Deno.test("a heading or a description that is cut short holds no half of a character", () => {
  const long = `a${"😀".repeat(600)}`;
  const cut = [
    splitMarkdown(`# ${long}`)[0].heading,
    parseSkill("a.md", long, () => {}).description,
    parseSkill("a.md", `---\ndescription: ${long}\n---`, () => {}).description,
  ];
  for (const text of cut) assert.ok(text.length < long.length && text.isWellFormed());
});
