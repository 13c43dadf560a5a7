// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { request as httpRequest } from "node:http";
import { Validator } from "@cfworker/json-schema";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { serve, type ServeOptions } from "../../../apps/server/mod.ts";
import type { TroupeOptions } from "../../../mod.ts";
import type { Script } from "../../../testing/mod.ts";
import { afterTool, lastText, probe, teamWith, until, untilAborted } from "../../support/team.ts";

/** A model that does what its message says. */
export const obedient: Script = (request, signal) => {
  const said = lastText(request);
  if (afterTool(request)) return `The tool said: ${said}`;
  if (said === "hang") return untilAborted(signal);
  if (said === "fail") return new Error("The model is down.");
  if (said === "pay") {
    return { text: "Paying now.", calls: [["pay", { orderId: "7" }]] };
  }
  if (said === "ping") return { text: "Pinging.", calls: [["ping"]] };
  return `Heard ${said} (${request.messages.length})`;
};

export async function shop(script: Script = obedient, options?: TroupeOptions) {
  const troupe = await teamWith(script, options);
  const pay = probe("pay", { approval: true });
  troupe.member("clerk", { description: "Takes orders", expose: true, tools: [pay, probe("ping")] });
  troupe.member("editor", { expose: true });
  troupe.sequential("review", ["clerk", "editor"], { expose: true });
  troupe.sequential("count", [function bump({ variables }) {
    return { n: Number(variables.n ?? 0) + 1 };
  }], { expose: true });
  return Object.assign(troupe, { pay });
}

/** A server on a free port, and a client of it. */
export async function served(
  { script, team, ...options }: ServeOptions & { script?: Script; team?: TroupeOptions } = {},
) {
  const troupe = await shop(script, team);
  const errors: string[] = [];
  const onError = (message) => errors.push(message);
  const server = await serve(() => Promise.resolve(troupe), { port: 0, graceMs: 0, onError, ...options });
  return { troupe, errors, ...server, ...await clientOf(server.url, options.apiKey) };
}

/** A client that holds each reply to the server's own OpenAPI document. */
export async function clientOf(url: string, key?: string) {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  const seen = new Set<string>();

  /** GET, or POST where there is a body. */
  function raw(path: string, body?: unknown, { headers, ...init }: any = {}) {
    return fetch(url + path, {
      redirect: "manual",
      ...body !== undefined && { method: "POST", body: JSON.stringify(body) },
      ...init,
      headers: {
        ...body !== undefined && { "content-type": "application/json" },
        ...key && { authorization: `Bearer ${key}` },
        ...headers,
      },
    });
  }

  async function checked(path: string, body?: unknown, init: any = {}) {
    const response = await raw(path, body, init);
    const method = init.method?.toLowerCase() ??
      (body === undefined ? "get" : "post");
    const template = Object.keys(document.paths)
      .filter((each) => document.paths[each][method])
      .find((each) => new RegExp(`^${each.replace(/\{\w+\}/g, "[^/]+")}(\\?|$)`).test(path));
    const operation = document.paths[template!][method];
    const promised = operation.responses[response.status];
    assert.ok(promised, `${method} ${template} does not list the status ${response.status}`);
    const type = response.headers.get("content-type")?.split(";")[0];
    assert.ok(
      type ? promised.content[type] : !promised.content,
      `${method} ${template} does not list ${type}`,
    );
    if (response.ok) seen.add(operation.operationId);
    return { response, schema: type === "application/json" && promised.content[type].schema };
  }

  async function http(path: string, body?: unknown, init?: any) {
    const { response, schema } = await checked(path, body, init);
    const reply: any = schema ? await response.json() : await response.text();
    if (schema) {
      const whole = closed({ ...schema, components: document.components });
      assert.deepEqual(new Validator(whole, "2020-12", false).validate(reply).errors, []);
    }
    return { status: response.status, headers: response.headers, body: reply };
  }

  async function stream(path: string, body?: unknown, init?: any) {
    const { response } = await checked(path, body, init);
    assert.equal(response.status, 200);
    return eventsOf(response);
  }

  async function reaches(runId: string, status: string) {
    let run;
    await until(async () => (run = (await http(`/runs/${runId}`)).body).status === status);
    return run;
  }

  const submit = async (
    name: string,
    message: string,
    rest = {},
  ): Promise<string> => (await http("/runs", { name, message, ...rest })).body.run_id;
  return { document, seen, raw, http, stream, reaches, submit };
}

/** Also refuses any field that the document leaves out. */
function closed(schema: any): any {
  if (typeof schema !== "object" || !schema) return schema;
  if (Array.isArray(schema)) return schema.map(closed);
  const members = Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, closed(value)]));
  return schema.type === "object" && schema.properties
    ? { additionalProperties: false, ...members }
    : members;
}

export function eventsOf(response: Response) {
  const reader = response.body!.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  /** Reads up to an event of this type, or else to the end. */
  async function read(type?: string) {
    const events: any[] = [];
    for (let next; !(next = await reader.read()).done;) {
      events.push({ ...next.value, data: JSON.parse(next.value.data) });
      if (type && next.value.event === type) break;
    }
    return events;
  }
  return { read, headers: response.headers, leave: () => reader.cancel() };
}

export const textIn = (events) =>
  events.filter(({ event }) => event === "text.delta").map(({ data }) => data.text).join("");

/** For the headers that `fetch` will not send. */
export function statusOf(url: string, headers: Record<string, string>): Promise<number | undefined> {
  return new Promise((resolve, reject) => {
    httpRequest(
      url,
      { headers, agent: false },
      (reply) => reply.resume().on("end", () => resolve(reply.statusCode)),
    )
      .on("error", reject).end();
  });
}

/** Trusts a header of the form "USER TENANT ROLE". A tenant of "-" stands for none. */
export function login(request: Request) {
  const [userId, tenant, role] = request.headers.get("x-login")?.split(" ") ?? [];
  const labels = tenant === "-" ? undefined : { tenant };
  return userId && { userId, labels, canApprove: role === "approver", operator: role === "operator" };
}

/** The options of a request by a user of `login`, without the key. */
export const as = (who: string) => ({ headers: { "x-login": who, authorization: "" } });
