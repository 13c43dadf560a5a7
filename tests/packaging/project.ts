import { cp, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { docx, pdf } from "../plugins/knowledge/documents.ts";

export const NPM_INSTALL = ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline"];

/** What program.ts prints. */
export const PRINTED = [
  "waiting Refunded. 200",
  "gemini: Hello.",
  "script: 42",
  "documents: manual.pdf page.html terms.docx",
  "chat: true true",
  "eval: true, explore: true",
  "",
].join("\n");

/** Writes the documents that program.ts searches. */
export async function writeDocuments(path) {
  await mkdir(join(path, "kb"), { recursive: true });
  await writeFile(join(path, "kb/manual.pdf"), pdf(["The fuse is F-31."]));
  await writeFile(join(path, "kb/terms.docx"), docx(["A blown fuse is not a fault."]));
  await writeFile(join(path, "kb/page.html"), "<p>Each fuse costs a pound.</p>");
}

/** Copies files of this folder into a project. */
export async function copyInto(project, ...names) {
  for (const name of names) await cp(new URL(name, import.meta.url), join(project, name));
}
