// What the requests of both APIs have in common.
import { z } from "zod";
import type { Part } from "../../../mod.ts";
import { DataUrl } from "../files.ts";
import { Id } from "../schemas/common.ts";

export const User = Id.or(z.literal("")).nullish().describe("Whose run it is, where an operator asks.");

export const Refusal = z.object({ type: z.literal("refusal"), refusal: z.string() })
  .transform(({ refusal }): Part => ({ type: "text", text: refusal }));

/** `file_data` is a data: URL, or base64 alone. */
export const FileData = z.union([
  DataUrl,
  z.string().regex(/^[A-Za-z0-9+/]+={0,2}$/).transform((data) => ({ mediaType: "", data })),
]);
