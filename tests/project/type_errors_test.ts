import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CHECKOUT, read } from "../support/checkout.ts";

Deno.test("each mistake between a function's steps is a short compile error that names it", async () => {
  const source = read("tests/types/functions.ts");
  const expected = source.split("\n").flatMap((line, index) => {
    const words = line.match(/\/\/ @ts-expect-error: (.*)/)?.[1];
    return words ? [{ line: index + 2, words }] : [];
  });
  const dir = await mkdtemp(join(CHECKOUT, "tests/.types-"));
  try {
    await writeFile(join(dir, "mistakes.ts"), source.replaceAll("// @ts-expect-error", "//"));
    const { stderr } = spawnSync(Deno.execPath(), ["check", "-q", join(dir, "mistakes.ts")], {
      cwd: CHECKOUT,
      env: { ...Deno.env.toObject(), NO_COLOR: "1" },
      encoding: "utf8",
    });
    const errors = Array.from(
      stderr.matchAll(/^TS\d+ \[ERROR\]: (.*?)\n[^\n]*\n *[~^]+\n +at [^\n]*mistakes\.ts:(\d+)/gms),
      ([, message, line]) => ({ line: Number(line), message }),
    );
    assert.ok(expected.length >= 8);
    assert.deepEqual(errors.map(({ line }) => line), expected.map(({ line }) => line), stderr);
    for (const [index, { message }] of errors.entries()) {
      assert.ok(message.includes(expected[index].words) && message.length < 600, message);
    }
  } finally {
    await rm(dir, { recursive: true });
  }
});
