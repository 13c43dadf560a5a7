import { DOCS_PAGE, ICON, studioPage } from "./html.ts";
import { libraryFile } from "./libraries.ts";
import { CLOSED_POLICY, digestOf } from "./policy.ts";
import { script } from "./script.ts";
import { STYLES } from "./styles/mod.ts";

export interface Asset {
  readonly type: string;
  readonly body: string;
  /** Its Content-Security-Policy. */
  readonly policy: string;
  /** Its ETag. */
  readonly tag: string;
}

const made = new Map<string, Asset>();

export async function assetAt(path: string): Promise<Asset | undefined> {
  if (!made.has(path)) {
    const asset = await make(path);
    if (asset) made.set(path, { policy: CLOSED_POLICY, tag: `"${digestOf(asset.body)}"`, ...asset });
  }
  return made.get(path);
}

async function make(path: string): Promise<{ type: string; body: string; policy?: string } | undefined> {
  switch (path) {
    case "/docs":
      return { type: "text/html", ...DOCS_PAGE };
    case "/studio":
      return { type: "text/html", ...studioPage() };
    case "/studio/app.js":
      return { type: "text/javascript", body: script() };
    case "/studio/app.css":
      return { type: "text/css", body: STYLES };
    case "/studio/icon.svg":
      return { type: "image/svg+xml", body: ICON };
  }
  const body = await libraryFile(path);
  return body === undefined ? undefined : { type: "text/javascript", body };
}
