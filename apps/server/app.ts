import { type Context, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { getPath } from "hono/utils/url";
import { PAGE_PATHS, servePage } from "../studio/mod.ts";
import { refusalInChat } from "../ui/errors.ts";
import { toOrigin } from "./access/browser.ts";
import { ANONYMOUS, type Caller, OPERATOR } from "./access/caller.ts";
import { Gate } from "./access/gate.ts";
import { authorize } from "./access/rules.ts";
import { HttpError } from "./errors.ts";
import { readJson, readOptionalJson, readQuery, validate, validateBody } from "./input.ts";
import { teamOf } from "./names.ts";
import { openAiError } from "./openai/replies.ts";
import type { HandlerOptions } from "./options.ts";
import type { Call, Route, Visit } from "./route.ts";
import { ROUTES } from "./routes/mod.ts";
import type { TeamHost } from "./team_host.ts";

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
    const team = await gate.identify(c.req.raw).then((caller) => teamOf({ host, caller })).catch(() => []);
    const { describe } = await import("./openapi/mod.ts");
    return Response.json(describe(basePath, gate.isLocked, team), {
      headers: { "cache-control": "no-store" },
    });
  });

  const paths = Array.from(
    Map.groupBy(Object.values(ROUTES).flat(), (route) => route.path),
    ([path, routes]) => {
      const pattern = path.replace(/\{(\w+)\}/g, ":$1");
      const isPublic = routes.every(({ access }) => access === "public");
      const inText = routes.every(({ refusesInText }) => refusesInText);
      async function handle(c: Context): Promise<Response> {
        // Where nobody is asked for a name, even a request that fails before that is an operator's.
        let caller = gate.isLocked ? ANONYMOUS : OPERATOR;
        try {
          if (!isPublic) caller = await gate.identify(c.req.raw);
          const site = { basePath, isLocked: gate.isLocked };
          return await answer(choose(routes, c.req.method), { host, caller, site }, c);
        } catch (cause) {
          const error = host.explain(cause, caller);
          return inText ? refusalInText(error, caller) : refusal(error, c.req.path);
        }
      }
      return { methods: routes.map(({ method }) => method), patterns: [pattern, `${pattern}/`], handle };
    },
  );
  // `/runs/cancel` fits two paths, as a run may have that id. So a method is refused only once both were tried.
  for (const { methods, patterns, handle } of paths) app.on(methods, patterns, handle);
  for (const { patterns, handle } of paths) app.on("ALL", patterns, handle);
  app.all("*", async (c) => {
    if (gate.isLocked) await gate.identify(c.req.raw);
    throw new HttpError(404, "not_found", `There is nothing at ${c.req.path}. See ${basePath}/docs.`);
  });
  app.onError((cause, { req: { method, path } }) => {
    const error = host.explain(cause, ANONYMOUS);
    const isFromChat = method === "POST" && /^\/(ag-)?ui\b/.test(path);
    return isFromChat ? refusalInText(error, gate.isLocked ? ANONYMOUS : OPERATOR) : refusal(error, path);
  });

  return async (request) => await app.fetch(request);
}

function choose(routes: readonly Route[], method: string): Route {
  const route = routes.find((each) => each.method === (method === "HEAD" ? "get" : method.toLowerCase()));
  if (route) return route;
  const allow = routes.map((each) => each.method.toUpperCase()).join(", ");
  throw new HttpError(405, "method_not_allowed", `This path takes ${allow}.`, { headers: { allow } });
}

async function answer(
  route: Route,
  { host, caller, site }: Visit & Pick<Call<never, never, never>, "site">,
  { req }: Context,
): Promise<Response> {
  const params: Record<string, string> = req.param();
  if (Object.values(params).some((value) => /\p{Cc}/u.test(value))) {
    throw new HttpError(404, "not_found", "No name or id holds a control character.");
  }
  if (route.access !== "public") {
    host.requireTeam();
    const target = { id: params.id ?? params.name, query: req.query() };
    await authorize(route.access, { host, caller }, target);
  }
  const read = route.readBody ?? (route.optionalBody ? readOptionalJson : readJson);
  return await route.handle({
    host,
    caller,
    site,
    request: req.raw,
    params,
    query: route.query && readQuery(route.query, req.queries()),
    headers: route.headers && validate(route.headers, req.header()),
    body: route.body && await validateBody(route.body, await read(req.raw)),
  });
}

function refusal(error: HttpError, path: string): Response {
  const { status, code, message: detail, extras: { fields, headers } } = error;
  const body = { detail, code, ...fields, ...path.startsWith("/v1/") && openAiError(error) };
  return Response.json(body, { status, headers });
}

function refusalInText(error: HttpError, { operator }: Caller): Response {
  const { status, message, extras: { headers } } = error;
  const type = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  return new Response(operator ? message : refusalInChat(error), {
    status,
    headers: { ...headers, ...type },
  });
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
