import { spawnSync } from "node:child_process";
import process from "node:process";

/** The command that runs Troupe's TypeScript source on Node, without a build. */
export const NODE = ["node", "--experimental-transform-types", "--no-warnings"];

const hasNode = spawnSync("env", [...NODE, "-e", "0"]).status === 0;
if (!hasNode) console.log("Node 22 or later is not installed, so the tests that run on Node are skipped.");

/** A test that needs Node. In CI it always runs. */
export function nodeTest(name: string, fn: () => Promise<void>) {
  Deno.test(name, { ignore: !hasNode && !process.env.CI }, fn);
}
