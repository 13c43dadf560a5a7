import { messageOf } from "../../../core/data/errors.ts";
import { looksBinary } from "../files/text_file.ts";
import type { Settings } from "../settings.ts";
import { decodeHtml } from "./charset.ts";
import { type Download, download } from "./download.ts";

const TEXT_TYPE = /^$|^text\/|json|xml|javascript|yaml|toml|octet-stream/i;
const ERROR_EXCERPT = 500;

export async function fetchPage(
  address: string,
  settings: Settings["web_fetch"],
  signal: AbortSignal,
): Promise<string> {
  if (!URL.canParse(address)) {
    throw new Error(`"${address}" is not a URL. Give all of it, from https:// on.`);
  }
  const url = new URL(address);
  try {
    const page = await download(url, {
      allowHosts: settings.allow_hosts,
      maxBytes: settings.max_bytes,
      signal,
    });
    const moved = page.url.href === url.href ? "" : `[Redirected to ${page.url}]\n`;
    if (page.status < 300) return moved + await textOf(page);
    const said = (await textOf(page).catch(() => "")).slice(0, ERROR_EXCERPT)
      .trim();
    throw new Error(`the server answered ${page.status}${said && ` (${said})`}`);
  } catch (cause) {
    signal.throwIfAborted();
    url.username = url.password = "";
    throw new Error(`Cannot fetch ${url}: ${messageOf(cause)}.`, { cause });
  }
}

async function textOf(page: Download): Promise<string> {
  const source = TEXT_TYPE.test(page.contentType) ? await decodeHtml(page.bytes, page) : undefined;
  if (source === undefined || looksBinary(source)) {
    throw new Error(`it is not text (${page.contentType || "no content type"})`);
  }
  const isHtml = page.contentType ? /html/i.test(page.contentType) : /^\s*<(!doctype|html)/i.test(source);
  const { text, cut } = isHtml
    ? (await import("./html.ts")).htmlToText(source, { address: page.url })
    : { text: source, cut: false };
  return cut || page.cut ? `${text}\n[Cut: this is only the start of the page.]` : text;
}
