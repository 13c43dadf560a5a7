import { isRecord, type JsonObject } from "../util/json.ts";
import { toVariables } from "../data/state.ts";

/** What a reader finds at a line: something that should be an item, or why it cannot be read. */
export type Row =
  | { readonly line: number; readonly value: unknown }
  | { readonly line: number; readonly problem: string };

/** A row that has been checked. */
export interface Item {
  readonly id?: string | number;
  readonly message: string;
  readonly variables: JsonObject;
  readonly files: readonly string[];
}

const FIELDS = ["id", "message", "variables", "files"];

/** The line that opens or closes a block of code, in text that was copied from a chat or a page. */
export function isFence(line: string): boolean {
  return /^\s*(```|~~~)[\w-]*\s*$/.test(line);
}

/** Throws an error that says what is wrong with the row. */
export function toItem(value: unknown): Item {
  if (!isRecord(value)) throw new Error('An item must be an object, such as {"message": "Hello"}.');
  const fields = fieldsOf(value);
  const message = fields.message ?? "";
  const files = [fields.files ?? []].flat();
  if (typeof message !== "string") throw new Error("The message must be text.");
  if (!files.every((file): file is string => typeof file === "string")) {
    throw new Error('"files" must be a list of paths.');
  }
  if (!message.trim() && !files.length) throw new Error("The message is missing or empty.");
  return { id: idOf(fields.id), message, variables: toVariables(fields.variables ?? {}), files };
}

function fieldsOf(value: Record<string, unknown>): Record<string, unknown> {
  const fields: Record<string, unknown> = {};
  for (const [key, member] of Object.entries(value)) {
    const name = key.trim().toLowerCase().replace(/^file$/, "files");
    if (!FIELDS.includes(name)) {
      throw new Error(`"${key}" is not one of ${FIELDS.join(", ")}. Your own keys go under "variables".`);
    }
    if (name in fields) throw new Error(`The item has "${name}" twice.`);
    fields[name] = member;
  }
  return fields;
}

function idOf(id: unknown): Item["id"] {
  if (id === undefined || id === null || id === "") return undefined;
  if (typeof id === "string" || Number.isSafeInteger(id)) return id as string | number;
  throw new Error("The id must be text, or a whole number of up to 15 digits. Put it in quotes.");
}
