import { Buffer } from "node:buffer";
import { ToolError } from "../../core/data/errors.ts";
import { type Part, textOf } from "../../core/data/message.ts";

/** What an AI SDK tool's `toModelOutput` gives. */
type ModelOutput =
  | { readonly type: "text" | "error-text"; readonly value: string }
  | { readonly type: "json" | "error-json"; readonly value: unknown }
  | { readonly type: "execution-denied"; readonly reason?: string }
  | { readonly type: "content"; readonly value: readonly OutputPart[] };

interface FileData {
  readonly data?: string | Uint8Array | ArrayBuffer;
  readonly text?: string;
  readonly url?: string | URL;
}

/** A part of type `file` has its `FileData` under `data`, and the other types have it in themselves. */
interface OutputPart extends Omit<FileData, "data"> {
  readonly type: string;
  readonly data?: unknown;
  readonly mediaType?: string;
  readonly filename?: string;
}

/** The result for the model. An output that reports an error is thrown. */
export function fromModelOutput(given: unknown): unknown {
  const output = given as ModelOutput;
  switch (output.type) {
    case "error-text":
      throw new ToolError(output.value);
    case "error-json":
      throw new ToolError(JSON.stringify(output.value));
    case "execution-denied":
      throw new ToolError(output.reason ?? "The call was denied.");
    case "content": {
      const parts = output.value.map(toPart);
      return parts.every(({ type }) => type === "text") ? textOf(parts) : parts;
    }
    default:
      return output.value;
  }
}

function toPart(part: OutputPart): Part {
  const { mediaType = "", filename } = part;
  const { data, text, url } = (part.type === "file" ? part.data : part) as FileData;
  if (text !== undefined) return { type: "text", text };
  if (url) return { type: "text", text: `[A file at ${url}]` };
  const type = mediaType.startsWith("image/") ? "image" : mediaType === "application/pdf" ? "pdf" : undefined;
  if (data === undefined || !(type || mediaType.startsWith("text/"))) {
    return { type: "text", text: `[A part of type ${mediaType || part.type} cannot be shown.]` };
  }
  const bytes = typeof data === "string" ? Buffer.from(data, "base64") : Buffer.from(new Uint8Array(data));
  if (!type) return { type: "text", text: bytes.toString() };
  return { type, mediaType, data: bytes.toString("base64"), ...filename && { name: filename } };
}
