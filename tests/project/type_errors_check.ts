import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deno, read } from "../support/checkout.ts";
import { allBlocks, scratchInCheckout } from "./pages.ts";

// One check serves both steps, since nearly all of its time goes to Troupe's own source.
Deno.test("the compiler", async (t) => {
  await using scratch = await scratchInCheckout();
  const source = read("tests/types/functions.ts");
  const snippets = allBlocks("ts");
  const mistakes = { name: "mistakes", code: source.replaceAll("// @ts-expect-error", "//") };
  const files = await Promise.all([...snippets, mistakes].map(async ({ name, code }) => {
    const file = join(scratch.path, `${name}.ts`);
    await writeFile(file, code);
    return file;
  }));
  const report = await deno("check", "-q", ...files).catch(({ message }) => message);
  const errors = Array.from(
    report.matchAll(/^TS\d+ \[ERROR\]: (\S.*?)\n[^\n]*\n *[~^]+\n +at [^\n]*?([^\n/]+):(\d+):\d+$/gms),
    ([, message, file, line]) => ({ message, file, line: Number(line) }),
  );
  const isMistake = ({ file }) => file === "mistakes.ts";
  assert.match(report, new RegExp(`^Found ${errors.length} errors`, "m"));

  await t.step("passes every TypeScript snippet of the manual", () => {
    assert.ok(snippets.length > 20);
    assert.deepEqual(errors.filter((error) => !isMistake(error)), []);
  });

  await t.step("gives each mistake between a function's steps a short error that names it", () => {
    const expected = source.split("\n").flatMap((line, index) => {
      const words = line.match(/\/\/ @ts-expect-error: (.*)/)?.[1];
      return words ? [{ line: index + 2, words }] : [];
    });
    const found = errors.filter(isMistake);
    assert.ok(expected.length >= 8);
    assert.deepEqual(found.map(({ line }) => line), expected.map(({ line }) => line), report);
    for (const [index, { message }] of found.entries()) {
      assert.ok(message.includes(expected[index].words) && message.length < 600, message);
    }
  });
});
