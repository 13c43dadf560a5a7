import { resolve } from "node:path";
import type { Content, Part } from "../data/message.ts";
import { readAttachment } from "./attachment.ts";
import type { Item } from "./row.ts";

/** An item's message with its files. */
export async function contentOf({ message, files }: Item, dir: string): Promise<Content> {
  if (!files.length) return message;
  const parts: Part[] = message ? [{ type: "text", text: message }] : [];
  for (const file of files) parts.push(await readAttachment(resolve(dir, file)));
  return parts;
}
