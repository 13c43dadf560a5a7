// The server fetches nothing on a client's word, so a file comes inside the request, as a data: URL.

import { z } from "zod";
import type { Part } from "../../../mod.ts";

const NO_DATA_URL = "Must be a data: URL in base64";

export const ImageUrl = z.string().regex(/^data:image\/[\w.+-]+;base64,/, NO_DATA_URL);
export const PdfUrl = z.string().regex(/^data:application\/pdf;base64,/, NO_DATA_URL);

export function imagePart(url: string): Part {
  return { type: "image", ...split(url) };
}

export function pdfPart(url: string, name: string | undefined): Part {
  return { type: "pdf", ...split(url), name };
}

function split(url: string): { mediaType: string; data: string } {
  return { mediaType: url.slice("data:".length, url.indexOf(";")), data: url.slice(url.indexOf(",") + 1) };
}
