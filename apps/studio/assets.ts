import { readFile } from "node:fs/promises";
// What `deno task bundle` makes of web/. As a JSON module, it goes wherever the code goes.
import bundle from "./bundle.json" with { type: "json" };
import { docsPage, ICON, noViewerPage, studioPage } from "./html.ts";
import { CLOSED_POLICY, digestOf } from "./policy.ts";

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
      return { type: "text/html", ...await readRapiDoc() ? docsPage(hasKey) : noViewerPage() };
    case "/studio":
      return { type: "text/html", ...studioPage() };
    case "/studio/app.js":
      return { type: "text/javascript", body: bundle.script };
    case "/studio/app.css":
      return { type: "text/css", body: bundle.styles };
    case "/studio/licenses.txt":
      return { type: "text/plain", body: bundle.licenses };
    case "/studio/icon.svg":
      return { type: "image/svg+xml", body: ICON };
    case "/studio/lib/rapidoc/rapidoc-min.js": {
      const body = await readRapiDoc();
      return body ? { type: "text/javascript", body } : undefined;
    }
  }
}

/** Where it is not installed, or a bundle has left its file behind, there is none. */
async function readRapiDoc(): Promise<string | undefined> {
  try {
    // Deno installs only the packages that are imported, and RapiDoc's code cannot load outside a browser.
    await import(/* webpackIgnore: true */ "rapidoc/integration.json", { with: { type: "json" } });
    return await readFile(new URL("rapidoc-min.js", import.meta.resolve("rapidoc")), "utf8");
  } catch {
    return undefined;
  }
}
