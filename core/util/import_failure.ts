import { messageOf } from "../data/errors.ts";

/** Deno looks for packages in the project that it was started in, and its own hint would add them there. */
const OUTSIDE_PROJECT = /^Import "[^"]+" not a dependency.*/;

/** Why a module of the user's could not be imported. */
export function importFailure(cause: unknown): string {
  const message = messageOf(cause);
  const [refusal] = OUTSIDE_PROJECT.exec(message) ?? [];
  if (!refusal) return message;
  return `${refusal}. Install the package in that file's project, and start Deno with --node-modules-dir=manual.`;
}
