import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The licences of the packages that a bundle took files from. The paths are relative to `root`. */
export function licensesOf(files: readonly string[], root: string): string {
  const packages = files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  return [...new Set(packages)].map((folder) => licenseOf(join(root, folder))).sort().join("\n\n\n");
}

function licenseOf(folder: string): string {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8");
  const { name, version } = JSON.parse(read("package.json"));
  const files = readdirSync(folder);
  const file = files.find((each) => /^licen[cs]e/i.test(each)) ??
    files.find((each) => /^readme/i.test(each) && /^#+ licen[cs]e/im.test(read(each)));
  if (!file) throw new Error(`The package ${name} has no licence file to ship with it.`);
  return `${name} ${version}\n\n${read(file).trim()}`;
}
