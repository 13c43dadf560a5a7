import { type Context, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { PAGE_PATHS, servePage } from "../studio/mod.ts";
import type { TeamHost } from "./team_host.ts";
import { HttpError } from "./errors.ts";
import { browserGuard, type Guard, keyGuard, toOrigin } from "./guards.ts";
import { readJson, validate } from "./input.ts";
import { openAiError } from "./openai/replies.ts";
import type { HandlerOptions } from "./options.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes/mod.ts";

/** Answers a request. It never rejects. */
export type Handler = (request: Request) => Promise<Response>;

export function handlerFor(host: TeamHost, options: HandlerOptions): Handler {
  const { apiKey, onRequest } = options;
  const origins = options.corsOrigins?.map(toOrigin) ?? [];
  const basePath = `/${options.basePath ?? ""}`.replace(/^\/+/, "/").replace(/\/+$/, "");
  const requireKey = apiKey === undefined ? undefined : keyGuard(apiKey);
  const app = new Hono();

  if (onRequest) app.use(recorder(host, onRequest));
  if (!requireKey) app.use(guarded(browserGuard(options, origins)));
  if (origins.length) {
    const exposeHeaders = ["retry-after", "mcp-session-id", "x-should-retry"];
    app.use(cors({ origin: origins.includes("*") ? "*" : origins, exposeHeaders, maxAge: 600 }));
  }

  // The static pages, which need no key.
  app.get("/", (c) => c.redirect(`${basePath}/docs`, 307));
  app.on(
    "GET",
    PAGE_PATHS,
    async (c, next) => await servePage(c.req.path, c.req.raw, Boolean(requireKey)) ?? next(),
  );
  let document: Promise<object> | undefined;
  app.get("/openapi.json", async () => {
    document ??= import("./openapi.ts").then(({ describe }) => describe(basePath, requireKey !== undefined));
    return Response.json(await document);
  });

  for (const [path, routes] of Map.groupBy(Object.values(ROUTES).flat(), (route) => route.path)) {
    const pattern = path.replace(/\{(\w+)\}/g, ":$1");
    app.on("ALL", [pattern, `${pattern}/`], (c) => {
      if (!routes.every(({ open }) => open)) requireKey?.(c.req.raw);
      return answer(choose(routes, c.req.method), host, c);
    });
  }
  app.all("*", (c) => {
    requireKey?.(c.req.raw);
    throw new HttpError(404, "not_found", `There is nothing at ${c.req.path}. See ${basePath}/docs.`);
  });
  app.onError((error, c) => refusal(host.explain(error), c.req.path));

  return async (request) => await app.fetch(basePath ? withoutPrefix(request, basePath) : request);
}

function choose(routes: readonly Route[], method: string): Route {
  const route = routes.find((each) => each.method === (method === "HEAD" ? "get" : method.toLowerCase()));
  if (route) return route;
  const allow = routes.map((each) => each.method.toUpperCase()).join(", ");
  throw new HttpError(405, "method_not_allowed", `This path takes ${allow}.`, { headers: { allow } });
}

async function answer(route: Route, host: TeamHost, { req }: Context): Promise<Response> {
  const params: Record<string, string> = req.param();
  if (Object.values(params).some((value) => /\p{Cc}/u.test(value))) {
    throw new HttpError(404, "not_found", "No name or id holds a control character.");
  }
  return await route.handle({
    host,
    request: req.raw,
    params,
    query: route.query && validate(route.query, req.query()),
    headers: route.headers && validate(route.headers, req.header()),
    body: route.body && validate(route.body, await readJson(req.raw)),
  });
}

function refusal(error: HttpError, path: string): Response {
  const { status, code, message: detail, extras: { fields, headers } } = error;
  const body = { detail, code, ...fields, ...path.startsWith("/v1/") && openAiError(error) };
  return Response.json(body, { status, headers });
}

function guarded(guard: Guard): MiddlewareHandler {
  return (c, next) => {
    guard(c.req.raw);
    return next();
  };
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
function withoutPrefix(request: Request, basePath: string): Request {
  const url = new URL(request.url);
  if (!`${url.pathname}/`.startsWith(`${basePath}/`)) return request;
  url.pathname = url.pathname.slice(basePath.length);
  const { method, headers, body, signal } = request;
  return new Request(url, { method, headers, body, signal, duplex: "half" } as RequestInit);
}
