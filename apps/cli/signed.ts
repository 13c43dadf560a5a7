import { userInfo } from "node:os";

/** The flag of a command that the audit records. */
export const BY_FLAG = { "--by <name>": "Who does it, for the audit (default: your account's name)" };

export function currentUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}
