import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { ConfigurationError } from "../../../core/data/errors.ts";

/** For each `sslmode`, the modes to try in turn. pg knows what each means to psql, but tries only one. */
const TRIES = new Map([
  ["disable", ["disable"]],
  ["allow", ["disable", "require"]],
  ["prefer", ["require", "disable"]],
  ["require", ["require"]],
  ["verify-ca", ["verify-ca"]],
  ["verify-full", ["verify-full"]],
]);

/** The URLs to try in turn, so that `sslmode` and `sslrootcert` mean what they do in psql. */
export function urlsToTry(url: string): string[] {
  const [address, ...query] = url.trim().split("#")[0].split("?");
  const parameters = new URLSearchParams(query.join("?"));
  const asksForTls = ["sslrootcert", "sslcert", "sslkey", "sslnegotiation"].some((name) =>
    parameters.has(name)
  );
  const root = parameters.get("sslrootcert") || process.env.PGSSLROOTCERT || defaultRoot();
  const usual = asksForTls || root === "system" ? "verify-full" : "prefer";
  const mode = parameters.get("sslmode") || process.env.PGSSLMODE || usual;
  // These are pg's own, which psql lacks.
  if (mode === "no-verify" || (parameters.has("ssl") && !parameters.has("sslmode"))) return [url.trim()];
  check(mode, root);
  return TRIES.get(mode)!.map((each) => {
    const file = each === "disable" || root === "system" ? "" : encodeURI(root ?? "");
    // Of a parameter that is given twice, pg takes the last.
    return `${address}?${query.join("?")}&uselibpqcompat=true&sslmode=${each}&sslrootcert=${file}`;
  });
}

function check(mode: string, root: string | undefined): void {
  if (!TRIES.has(mode)) {
    throw new ConfigurationError(`The store's sslmode must be one of ${[...TRIES.keys()].join(", ")}.`);
  }
  if (mode === "disable") return;
  if (root === "system" && mode !== "verify-full") {
    throw new ConfigurationError("The store's sslrootcert=system needs sslmode=verify-full.");
  }
  if (!root && mode === "verify-ca") {
    throw new ConfigurationError(
      "The store's sslmode=verify-ca needs sslrootcert, the file of a CA to trust.",
    );
  }
  if (root && root !== "system" && !existsSync(root)) {
    throw new ConfigurationError(`The store's sslrootcert is ${root}, and there is no such file.`);
  }
}

function defaultRoot(): string | undefined {
  const file = process.env.HOME && join(process.env.HOME, ".postgresql", "root.crt");
  return file && existsSync(file) ? file : undefined;
}
