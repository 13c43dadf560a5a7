import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { BUILTIN_PATTERNS as patterns } from "../../../actors/patterns/mod.ts";
import { loadConfig } from "../../../core/config/mod.ts";
import { formatProblem } from "../../../core/data/errors.ts";

/** Saves the files in a fresh folder, and loads the first. */
export async function load(files, env = {}) {
  if (typeof files === "string" || files instanceof Uint8Array) files = { "agents.yaml": files };
  const dir = mkdtempSync(join(tmpdir(), "troupe-config-"));
  try {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, name)), { recursive: true });
      writeFileSync(join(dir, name), content);
    }
    return await loadConfig(Object.keys(files)[0], { dir, env: lookUpIn(env), patterns });
  } finally {
    rmSync(dir, { recursive: true });
  }
}

export function loadObject(data, env = {}) {
  return loadConfig(data, { dir: join(tmpdir(), "troupe-no-such-folder"), env: lookUpIn(env), patterns });
}

function lookUpIn(env) {
  return (name) => Object.hasOwn(env, name) ? env[name] : undefined;
}

/** The definition of a config that has no mistake. */
export async function clean(files, env) {
  const { definition, problems, warnings } = await load(files, env);
  assert.deepEqual([...problems, ...warnings], []);
  return definition;
}

export function assertLines(problems, patterns) {
  const lines = problems.map(formatProblem);
  assert.equal(lines.length, patterns.length, lines.join("\n"));
  patterns.forEach((pattern, index) => assert.match(lines[index], pattern));
}
