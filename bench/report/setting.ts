import { readFileSync } from "node:fs";
import { arch, availableParallelism, cpus, totalmem, type } from "node:os";
import process from "node:process";
import { benchPath } from "../harness/process.ts";
import { VERSION } from "../../mod.ts";

const SHARED = ["openai", "@anthropic-ai/sdk", "@google/genai", "xstate"];

/** The command, the day and the machine. */
export function setting(args: readonly string[]): string {
  const day = new Date().toISOString().slice(0, 10);
  const cores = `${availableParallelism()} cores of ${cpus()[0]?.model.trim() || "an unknown processor"}`;
  return `\`${
    ["deno task bench", ...args].join(" ")
  }\` on ${day}: Troupe ${VERSION}, Deno ${process.versions.deno}, ` +
    `${type()} ${arch()}, ${cores}, ${Math.round(totalmem() / 2 ** 30)} GiB of memory.`;
}

/** As installed, whatever the manifests ask for. */
export function versions(): string {
  const peers = Object.keys(manifestIn(".").devDependencies).filter((name) => !name.startsWith("@types/"));
  const listed = (names: string[], root: string): string =>
    names.map((name) => `\`${name}\` ${manifestIn(`${root}/node_modules/${name}`).version}`).join(", ");
  return `Peers: ${listed(peers, ".")}. Troupe and the hand-written loops: ${listed(SHARED, "..")}.`;
}

function manifestIn(dir: string): { version: string; devDependencies: Record<string, string> } {
  return JSON.parse(readFileSync(benchPath(`${dir}/package.json`), "utf8"));
}
