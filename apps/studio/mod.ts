/**
 * The server's static pages: the studio and the API docs. They hold no data, and so need no key.
 *
 * @module
 */

/** The paths that {@link servePage} answers, as route patterns. */
export const PAGE_PATHS: string[] = ["/docs", "/studio", "/studio/*"];

/** The page or asset at a path, if there is one. Links are relative, so it can be mounted under a prefix. */
export async function servePage(
  path: string,
  request: Request,
  hasKey = false,
): Promise<Response | undefined> {
  if (path === "/studio/") return new Response(null, { status: 307, headers: { Location: "../studio" } });
  const asset = await (await import("./assets.ts")).assetAt(path, hasKey);
  if (!asset) return undefined;
  const headers = {
    "Content-Type": `${asset.type}; charset=utf-8`,
    "Content-Security-Policy": asset.policy,
    "Cache-Control": "no-cache",
    "ETag": asset.tag,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
  };
  const isCached = request.headers.get("If-None-Match") === asset.tag;
  return new Response(isCached ? null : asset.body, { status: isCached ? 304 : 200, headers });
}
