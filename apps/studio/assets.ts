import { docsPage, ICON, studioPage } from "./html.ts";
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

export async function assetAt(path: string, hasKey: boolean): Promise<Asset | undefined> {
  const id = `${hasKey} ${path}`;
  if (!made.has(id)) {
    const asset = await make(path, hasKey);
    if (asset) made.set(id, { policy: CLOSED_POLICY, tag: `"${digestOf(asset.body)}"`, ...asset });
  }
  return made.get(id);
}

async function make(
  path: string,
  hasKey: boolean,
): Promise<{ type: string; body: string; policy?: string } | undefined> {
  switch (path) {
    case "/docs":
      return { type: "text/html", ...docsPage(hasKey) };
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
