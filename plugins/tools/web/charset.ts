import { isUtf8 } from "node:buffer";
import { decodeText } from "../../../core/util/text.ts";

const CHARSET = /charset\s*=\s*["']?([\w-]+)/i;

/** A page's text, in the encoding that its header or its `meta` tag declares, if it declares one. */
export function decodeHtml(
  bytes: Uint8Array,
  { cut, contentType = "" }: { readonly cut: boolean; readonly contentType?: string },
): Promise<string> {
  const [meta = ""] = /<meta[^>]*charset[^>]*>/i.exec(new TextDecoder().decode(bytes.subarray(0, 1024))) ??
    [];
  const [, encoding] = CHARSET.exec(contentType) ?? CHARSET.exec(meta) ?? [];
  // Pages are often saved anew under their old tag, and some name an encoding that no decoder knows.
  if (!encoding || (!contentType && isUtf8(bytes))) return decodeText(bytes, { cut });
  return decodeText(bytes, { cut, encoding }).catch(() => decodeText(bytes, { cut }));
}
