import assert from "node:assert/strict";
import { Validator } from "@cfworker/json-schema";
import { z } from "zod";
import { clientOf, served } from "./support.ts";

const inputSchema = {
  type: "object",
  properties: { homeTown: { $ref: "#/$defs/town" } },
  required: ["homeTown"],
  $defs: { town: { type: "string" } },
};

Deno.test("an input schema refuses wrong variables, and is shown in the API, in OpenAPI and over MCP", async () => {
  await using server = await served();
  const { http, troupe } = server;
  troupe.member("guide", { inputSchema });
  const [good, ...bad] = [{ homeTown: "Lund" }, { homeTown: 7 }, undefined].map((variables) => ({
    message: "hi",
    variables,
  }));
  for (const body of bad) {
    const replies = [
      await http("/agents/guide/execute", body),
      await http("/agents/guide/execute/stream", body),
      await http("/runs", { name: "guide", ...body }),
    ];
    for (const { status, body } of replies) {
      assert.deepEqual([status, body.code, /homeTown/.test(body.detail)], [422, "config_invalid", true]);
    }
  }
  assert.deepEqual(await troupe.runs.list(), []);
  assert.equal((await http("/agents/guide/execute", good)).status, 200);
  assert.deepEqual((await http("/agents/guide")).body.input_schema, inputSchema);

  const { paths, components } = (await clientOf(server.url)).document;
  const inOpenApi = {
    ...paths["/agents/guide/execute"].post.requestBody.content["application/json"].schema,
    components,
  };
  const [listing] = await (await server.stream("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/list" }))
    .read();
  const overMcp = listing.data.result.tools.find(({ name }) => name === "guide").inputSchema;
  for (const schema of [inOpenApi, overMcp]) {
    const fits = (body) => new Validator(schema, "2020-12").validate(JSON.parse(JSON.stringify(body))).valid;
    assert.deepEqual([good, ...bad].map(fits), [true, false, false]);
  }
});

Deno.test("a runnable's own path has the schema of its output, as that is once it is parsed", async () => {
  await using server = await served({ script: () => '{"homeTown": "Lund"}' });
  const { http, troupe } = server;
  const outputSchema = z.object({ homeTown: z.string(), visits: z.int().default(0) });
  troupe.sequential("tour", ["editor", troupe.member("guide", { outputSchema })]);
  const { paths, components } = (await clientOf(server.url)).document;
  for (
    const [path, shown] of [["/agents/guide/execute", "/agents/guide"], [
      "/workflows/tour/run",
      "/workflows/tour",
    ]]
  ) {
    const { schema } = paths[path].post.responses[200].content["application/json"];
    const { body } = await http(path, { message: "hi" });
    const fits = (output) =>
      new Validator({ ...schema, components }, "2020-12").validate({ ...body, output }).valid;
    assert.deepEqual([body.output, null, { homeTown: "Lund" }, "Lund"].map(fits), [true, true, false, false]);
    assert.deepEqual(Object.keys((await http(shown)).body.output_schema.properties), ["homeTown", "visits"]);
  }
});

Deno.test("every operation that needs no earlier run works with the document's own examples", async () => {
  await using server = await served();
  const { paths, components } = server.document;
  let tried = 0;
  for (const [template, operations] of Object.entries<object>(paths)) {
    if (template.includes("{id}") || /^\/(ag-)?ui\//.test(template)) continue;
    for (const { parameters = [], requestBody } of Object.values(operations)) {
      const path = template.replace("{name}", parameters.find(({ name }) => name === "name")?.example);
      const schema = requestBody?.content["application/json"].schema;
      const { example } = components.schemas[schema?.$ref?.split("/").pop()] ?? schema ?? {};
      assert.ok((await server.http(path, example)).status < 300, template);
      tried++;
    }
  }
  assert.ok(tried > 20);
});

Deno.test("the document names the team only to a caller who gets in", async () => {
  await using server = await served({ apiKey: "sesame" });
  assert.doesNotMatch(JSON.stringify(server.document), /clerk/);
  assert.match(await (await server.raw("/openapi.json")).text(), /clerk/);
});

Deno.test("/docs/ leads to the docs", async () => {
  await using server = await served();
  const reply = await server.raw("/docs/");
  assert.deepEqual([reply.status, reply.headers.get("location"), await reply.text()], [307, "/docs", ""]);
});
