// esbuild leaves a CommonJS package's `require("events")` in an ES module, where it throws unless there is a
// global `require`. `pg`, `yaml` and `undici` all have such calls. Anywhere but in such a bundle, this does nothing.
import process from "node:process";

try {
  if (typeof require === "function") require("node:events");
} catch {
  Object.assign(globalThis, { require: requireBuiltin });
}

function requireBuiltin(name: string): object {
  const builtin = process.getBuiltinModule(name);
  if (builtin) return builtin;
  throw Object.assign(new Error(`Cannot find module "${name}" in this bundle.`), {
    code: "MODULE_NOT_FOUND",
  });
}
