import { isDeepStrictEqual } from "node:util";
import { isSpecType, type Result } from "@modelcontextprotocol/client";
import { type Content, type Part, textOf } from "../../core/data/message.ts";

/** What every provider takes. Any other image would have the next request refused. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** A tool's result as a model reads it: text, or parts where there is an image or a PDF. */
export function contentOf({ content, structuredContent }: Result): Content {
  const parts = [content ?? []].flat().map(partOf);
  // Most servers repeat their structured result as text, and the model should not pay for it twice.
  if (structuredContent != null && !parts.some((part) => repeats(part, structuredContent))) {
    parts.push(text(JSON.stringify(structuredContent)));
  }
  return parts.every(({ type }) => type === "text") ? textOf(parts) : parts;
}

function repeats(part: Part, structured: unknown): boolean {
  if (part.type !== "text") return false;
  // Python's SDK puts a result that is no object under `result`.
  const isSame = (value: unknown): boolean =>
    isDeepStrictEqual(value, structured) || isDeepStrictEqual({ result: value }, structured);
  try {
    return isSame(part.text) || isSame(JSON.parse(part.text));
  } catch {
    return false;
  }
}

function partOf(written: unknown): Part {
  const block = isSpecType.ContentBlock(written) ? written : undefined;
  switch (block?.type) {
    case "text":
      return text(block.text);
    case "image":
    case "audio":
      return media(block.mimeType, block.data);
    case "resource_link":
      return text([`${block.name}: ${block.uri}`, block.description].filter(Boolean).join("\n"));
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return text(`${resource.uri}\n${resource.text}`);
      return media(resource.mimeType, resource.blob, resource.uri);
    }
    default:
      return text(JSON.stringify(written));
  }
}

function media(mediaType = "unknown type", data: string, uri = "content"): Part {
  if (IMAGE_TYPES.includes(mediaType)) {
    return { type: "image", mediaType, data };
  }
  if (mediaType === "application/pdf") return { type: "pdf", mediaType, data };
  return text(`[Left out: ${uri} (${mediaType}), which a model cannot be shown.]`);
}

function text(text: string): Part {
  return { type: "text", text };
}
