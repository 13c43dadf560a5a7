import { randomBytes } from "node:crypto";
import process from "node:process";

export const newKey = () => randomBytes(32).toString("base64");

/** With ENCRYPT=1, the teams and the commands of all tests have an encryption key. */
export const KEY_ENV = process.env.ENCRYPT ? { TROUPE_ENCRYPTION_KEY: `${"k".repeat(43)}=` } : {};
Object.assign(process.env, KEY_ENV);
