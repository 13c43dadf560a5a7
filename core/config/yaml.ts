import { parse } from "yaml";

/** The data in a YAML text. Throws an error that names the line when the text is not YAML. */
export function parseYaml(text: string): unknown {
  return parse(text, { merge: true, maxAliasCount: 1000, logLevel: "error" });
}
