// The server fetches nothing on a client's word, so a file comes inside the request, in base64.
import { Buffer } from "node:buffer";
import { z } from "zod";
import { decodeText, type Part } from "../../mod.ts";
import { messageOf } from "../errors.ts";

const DATA_URL = /^data:([^,;]*)[^,]*;base64,/;
const IMAGE = /^image\/[\w.+-]+$/;

export interface PostedFile {
  readonly mediaType: string;
  readonly data: string;
  readonly name?: string | null;
}

export const DataUrl: z.ZodType<PostedFile, string> = z.string()
  .regex(DATA_URL, "A file must come as a data: URL in base64")
  .transform((url) => ({ mediaType: url.match(DATA_URL)![1], data: url.slice(url.indexOf(",") + 1) }));

/** A file as a part of a message. Browsers give text files many types, so any other type is tried as text. */
export async function filePart(
  { mediaType, data, name }: PostedFile,
  context: z.RefinementCtx,
): Promise<Part> {
  if (IMAGE.test(mediaType)) return { type: "image", mediaType, data, ...name && { name } };
  // That is how "%PDF-" starts in base64.
  if (mediaType === "application/pdf" || data.startsWith("JVBERi")) {
    return { type: "pdf", mediaType: "application/pdf", data, ...name && { name } };
  }
  try {
    const text = await decodeText(Buffer.from(data, "base64"));
    if (text.includes("\0")) throw new Error("A file must be an image, a PDF or text");
    return { type: "text", text: name ? `${name}:\n\n${text}` : text, attached: true };
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
}
