import { readdirSync } from "node:fs";
import { basename } from "node:path";
import process from "node:process";
import type { Figure } from "../figure.ts";
import type { Effort } from "./effort.ts";
import { benchPath, reportOf, runDeno } from "./process.ts";

export function featureNames(): string[] {
  const files = readdirSync(benchPath("features")).filter((file) => file.endsWith(".ts"));
  return files.map((file) => basename(file, ".ts")).sort();
}

/** In a fresh process. It runs no peer and may start servers, so it keeps your environment and has no limits. */
export async function measureFeature(name: string, { scale, rounds }: Effort): Promise<Figure[]> {
  const args = ["-A", benchPath("harness/feature.ts"), name, JSON.stringify({ scale, rounds })];
  return reportOf(await runDeno(args, process.env));
}
