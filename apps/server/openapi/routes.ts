import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import { VERSION } from "../../../mod.ts";
import type { Access, Reply, Route } from "../route.ts";
import { ROUTES } from "../routes/mod.ts";
import { Refusal } from "../schemas/replies.ts";

const REFUSALS: Readonly<Record<number, string>> = {
  400: "The body is not JSON.",
  401: "The key or the login is missing or wrong.",
  403: "The caller may not do this, or the Host or Origin is foreign.",
  404: "There is nothing by that name or id.",
  409: "The run or the session is in no state for this.",
  413: "The body is over 10 MB.",
  415: "The body is not application/json.",
  422: "A field is wrong.",
  424: "The run failed or waits. The AI SDK gets this in place of 409 or 500, which it would retry.",
  429: "The server is at its cap on active runs. Retry-After says when to ask again.",
  500: "The run failed, or the server met a fault of its own.",
  503: "The config cannot be loaded, the store is away, or the server is shutting down.",
};

const WHO: Readonly<Record<Access, string>> = {
  "public": "Open to everyone.",
  "user": "For every user, and for operators.",
  "operator": "For operators.",
  "agent:operator": "For operators.",
  "workflow:operator": "For operators.",
  "run:reader": "For the run's user, its approvers and operators.",
  "run:owner": "For the run's user and operators.",
  "run:operator": "For operators.",
  "session:owner": "For the session's user and operators.",
  "session:operator": "For operators.",
};

export type Document = ReturnType<OpenAPIHono["getOpenAPI31Document"]>;

/** The OpenAPI document of the routes, whatever the team. */
export function describeRoutes(isLocked: boolean): Document {
  const api = new OpenAPIHono();
  if (isLocked) {
    api.openAPIRegistry.registerComponent("securitySchemes", "key", { type: "http", scheme: "bearer" });
  }
  for (const [tag, routes] of Object.entries(ROUTES)) {
    for (const route of routes) {
      const security = isLocked && route.access !== "public" ? [{ key: [] }] : [];
      api.openAPIRegistry.registerPath({ ...operationOf(route), tags: [tag], security });
    }
  }
  return api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Troupe", version: VERSION, description: "Runs a team's agents and workflows." },
    tags: Object.keys(ROUTES).map((name) => ({ name })),
  });
}

function operationOf(route: Route): RouteConfig {
  const { id: operationId, method, path, summary, body, query, headers, reply } = route;
  const names = Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => name);
  const refusals = [
    403,
    ...route.access === "public" ? [] : [401, 500, 503],
    ...names.length ? [404] : [],
    ...body ? [400, 413, 415] : [],
    ...body || query || headers ? [422] : [],
    ...route.refusals ?? [],
  ];
  const refusal = route.refusesInText ? { type: "text/plain" } : { json: Refusal };
  return {
    operationId,
    method,
    path,
    summary,
    description: WHO[route.access],
    request: {
      params: z.object(Object.fromEntries(names.map((name) => [name, z.string()]))),
      query,
      headers,
      body: body && { required: !route.optionalBody, content: { "application/json": { schema: body } } },
    },
    responses: Object.fromEntries([
      ...[reply, ...route.otherReplies ?? []].map((each) => [each.status ?? 200, responseOf(each)]),
      ...refusals.map((status) => [status, responseOf({ description: REFUSALS[status], ...refusal })]),
    ]),
  };
}

function responseOf({ description, json, type }: Reply): object {
  const content = {
    ...json && { "application/json": { schema: json } },
    ...type && { [type]: { schema: z.string() } },
  };
  return json || type ? { description, content } : { description };
}
