// The thread that parser.ts starts.
import { Buffer } from "node:buffer";
import process from "node:process";
import { parentPort } from "node:worker_threads";
import { messageOf } from "../../core/data/errors.ts";
import type { PdfText } from "./pdf.ts";

const PARSERS = {
  pdf: async (bytes: Buffer): Promise<PdfText> => (await import("./pdf.ts")).readPdf(bytes),
  word: async (bytes: Buffer): Promise<string> => (await import("./word/mod.ts")).wordToHtml(bytes),
};

export type Parsers = typeof PARSERS;

// PDF.js reads ahead, and leaves the failures of that unhandled. The page that needs the part fails by itself.
process.on("unhandledRejection", () => {});

parentPort?.on("message", async ({ kind, bytes }: { kind: keyof Parsers; bytes: Uint8Array }) => {
  try {
    parentPort?.postMessage({ value: await PARSERS[kind](Buffer.from(bytes)) });
  } catch (error) {
    parentPort?.postMessage({ failure: messageOf(error) });
  }
});
parentPort?.postMessage("ready");
