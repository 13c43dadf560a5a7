import { open, stat } from "node:fs/promises";
import { decodeText } from "../../../core/util/text.ts";
import { messageOf } from "../../../core/data/errors.ts";

export interface TextFile {
  readonly text: string;
  /** Whether the file goes on past `text`. */
  readonly cut: boolean;
  /** Of the whole file, in bytes. */
  readonly size: number;
}

const SAMPLE = 8_000;
const REASONS: Readonly<Record<string, string>> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it is not a folder, or lies under a file",
  EACCES: "permission is denied",
  EROFS: "the disk is read-only",
  ENOSPC: "the disk is full",
  ENAMETOOLONG: "its name is too long",
  ELOOP: "its links go round in a circle",
};

/** Reads up to `maxBytes` of a text file, however it was saved. `reasonOf` words what it throws. */
export async function readTextFile(
  path: string,
  maxBytes: number,
  decode: (bytes: Uint8Array, options: { cut: boolean }) => Promise<string> = decodeText,
): Promise<TextFile> {
  const info = await stat(path);
  // Opening a pipe or a device could block for ever.
  if (!info.isFile()) {
    throw new Error(info.isDirectory() ? "it is a folder" : "it is not a regular file");
  }
  const bytes = await readStart(path, Math.min(info.size, maxBytes));
  const cut = info.size > maxBytes;
  const text = await decode(bytes, { cut });
  if (looksBinary(text)) {
    throw new Error(`it is a binary file (${info.size} bytes)`);
  }
  return { text, cut, size: info.size };
}

/** The text for a model, which is told where there is more. */
export function withCutNote({ text, cut, size }: TextFile): string {
  return cut ? `${text}\n[Cut: this is only the start of the file's ${size} bytes.]` : text;
}

/** Why a file could not be read, without the absolute path that the system's message has. */
export function reasonOf(error: unknown): string {
  return REASONS[(error as NodeJS.ErrnoException).code ?? ""] ??
    messageOf(error);
}

export function looksBinary(text: string): boolean {
  const sample = text.slice(0, SAMPLE);
  return sample.includes("\0") ||
    // deno-lint-ignore no-control-regex -- those that no text has many of
    (sample.match(/[\x01-\x06\x0e-\x19]/g)?.length ?? 0) > sample.length / 25;
}

async function readStart(path: string, length: number): Promise<Uint8Array> {
  const bytes = new Uint8Array(length);
  const file = await open(path);
  try {
    let filled = 0;
    while (filled < length) {
      const { bytesRead } = await file.read(bytes, filled, length - filled, filled);
      if (!bytesRead) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await file.close();
  }
}
