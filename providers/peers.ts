import { ConfigurationError } from "../core/data/errors.ts";

/** Handles the failed import of an optional package, which `use` needs. */
export function notInstalled(use: string, name: string): (cause: unknown) => never {
  return (cause) => {
    // Node's code starts with ERR_, and a bundler's does not.
    if (!String(Object(cause).code).endsWith("MODULE_NOT_FOUND")) throw cause;
    throw new ConfigurationError(`${use} needs a package that is not installed. Run: npm install ${name}`);
  };
}
