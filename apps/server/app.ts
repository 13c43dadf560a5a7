import { type Context, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { getPath } from "hono/utils/url";
import { PAGE_PATHS, servePage } from "../studio/mod.ts";
import { toOrigin } from "./access/browser.ts";
import { ANONYMOUS, type Caller } from "./access/caller.ts";
import { Gate } from "./access/gate.ts";
import { authorize } from "./access/rules.ts";
import type { TeamHost } from "./team_host.ts";
import { HttpError } from "./errors.ts";
import { readJson, readOptionalJson, readQuery, validate } from "./input.ts";
import { openAiError } from "./openai/replies.ts";
import type { HandlerOptions } from "./options.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes/mod.ts";

/** Answers a request. It never rejects. */
export type Handler = (request: Request) => Promise<Response>;

export function handlerFor(host: TeamHost, options: HandlerOptions): Handler {
  const { onRequest } = options;
  const origins = options.corsOrigins?.map(toOrigin) ?? [];
  const basePath = `/${options.basePath ?? ""}`.replace(/^\/+/, "/").replace(/\/+$/, "");
  const gate = new Gate(host, options, origins);
  const app = new Hono({ getPath: (request) => withoutPrefix(getPath(request), basePath) });

  if (onRequest) app.use(recorder(host, onRequest));
  app.use((c, next) => {
    gate.keepOtherPagesOut(c.req.raw);
    return next();
  });
  if (origins.length) {
    const exposeHeaders = ["retry-after", "mcp-session-id", "x-should-retry"];
    app.use(cors({ origin: origins.includes("*") ? "*" : origins, exposeHeaders, maxAge: 600 }));
  }

  // The static pages, which need no key.
  app.on("GET", ["/", "/docs/"], (c) => c.redirect(`${basePath}/docs`, 307));
  app.on(
    "GET",
    PAGE_PATHS,
    async (c, next) => await servePage(c.req.path, c.req.raw, gate.isLocked) ?? next(),
  );
  app.get("/openapi.json", async (c) => {
    // The routes are public, and the team is described only to a caller who gets in.
    const team = await gate.identify(c.req.raw).then(() => host.troupe.list()).catch(() => []);
    const { describe } = await import("./openapi/mod.ts");
    return Response.json(describe(basePath, gate.isLocked, team), {
      headers: { "cache-control": "no-store" },
    });
  });

  for (const [path, routes] of Map.groupBy(Object.values(ROUTES).flat(), (route) => route.path)) {
    const pattern = path.replace(/\{(\w+)\}/g, ":$1");
    const isPublic = routes.every(({ access }) => access === "public");
    app.on("ALL", [pattern, `${pattern}/`], async (c) => {
      const caller = isPublic ? ANONYMOUS : await gate.identify(c.req.raw);
      return await answer(choose(routes, c.req.method), host, caller, c);
    });
  }
  app.all("*", async (c) => {
    if (gate.isLocked) await gate.identify(c.req.raw);
    throw new HttpError(404, "not_found", `There is nothing at ${c.req.path}. See ${basePath}/docs.`);
  });
  app.onError((error, c) => refusal(host.explain(error), c.req.path));

  return async (request) => await app.fetch(request);
}

function choose(routes: readonly Route[], method: string): Route {
  const route = routes.find((each) => each.method === (method === "HEAD" ? "get" : method.toLowerCase()));
  if (route) return route;
  const allow = routes.map((each) => each.method.toUpperCase()).join(", ");
  throw new HttpError(405, "method_not_allowed", `This path takes ${allow}.`, { headers: { allow } });
}

async function answer(route: Route, host: TeamHost, caller: Caller, { req }: Context): Promise<Response> {
  const params: Record<string, string> = req.param();
  if (Object.values(params).some((value) => /\p{Cc}/u.test(value))) {
    throw new HttpError(404, "not_found", "No name or id holds a control character.");
  }
  if (route.access !== "public") {
    await authorize(route.access, caller, host.troupe, { id: params.id, userId: req.query("user_id") });
  }
  const read = route.optionalBody ? readOptionalJson : readJson;
  return await route.handle({
    host,
    caller,
    request: req.raw,
    params,
    query: route.query && readQuery(route.query, req.queries()),
    headers: route.headers && validate(route.headers, req.header()),
    body: route.body && validate(route.body, await read(req.raw)),
  });
}

function refusal(error: HttpError, path: string): Response {
  const { status, code, message: detail, extras: { fields, headers } } = error;
  const body = { detail, code, ...fields, ...path.startsWith("/v1/") && openAiError(error) };
  return Response.json(body, { status, headers });
}

function recorder(host: TeamHost, onRequest: NonNullable<HandlerOptions["onRequest"]>): MiddlewareHandler {
  return async (c, next) => {
    const startedAt = performance.now();
    await next();
    const durationMs = Math.round(performance.now() - startedAt);
    onRequest({ method: c.req.method, path: host.redact(c.req.path), status: c.res.status, durationMs });
  };
}

/** Some servers take the prefix off before they pass a request on, and others leave it. */
function withoutPrefix(path: string, basePath: string): string {
  return `${path}/`.startsWith(`${basePath}/`) ? path.slice(basePath.length) || "/" : path;
}
