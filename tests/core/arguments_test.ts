import assert from "node:assert/strict";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { jsonSchema, zodSchema } from "ai";
import * as fc from "fast-check";
import * as v from "valibot";
import { z } from "zod";
import { checkArguments } from "../../core/team/arguments.ts";
import { ignoringFormats } from "../../core/team/json_schema.ts";
import { toJsonSchema, validate } from "../../core/team/schema.ts";

const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const problem = async (schema, args) => (await checkArguments(schema, args)).problem;
const ID = "1234567890123456789";

const line = z.object({ sku: z.string(), note: z.string().optional(), gift: z.string().nullish() });
const order = z.object({ lines: z.array(line), memo: z.string().optional(), raw: z.string().optional() });

for (const [kind, schema] of [["zod", order], ["JSON Schema", z.toJSONSchema(order)]]) {
  Deno.test(`with ${kind}, null is dropped for an optional argument at any depth, and kept where it fits`, async () => {
    const args = { lines: [{ sku: "a", note: null, gift: null }], memo: null };
    assert.deepEqual(await checkArguments(schema, args), { value: { lines: [{ sku: "a", gift: null }] } });
    assert.equal(args.memo, null);
    assert.match(
      await problem(schema, { lines: [{ sku: null }], memo: null }),
      /^lines\.0\.sku: .*null[^:]*$/,
    );
  });

  Deno.test(`with ${kind}, JSON in a string is read only where text is refused`, async () => {
    assert.deepEqual(await checkArguments(schema, { lines: '[{"sku":"[1]","note":null}]', raw: "{}" }), {
      value: { lines: [{ sku: "[1]" }], raw: "{}" },
    });
    for (const lines of ["[oops", "{}", "3"]) {
      assert.match(await problem(schema, { lines }), /^lines: .*string/);
    }
  });
}

Deno.test("mending follows references, tuples, records and the branch of a union that is meant", async () => {
  const tree = z.object({
    pay: z.discriminatedUnion("by", [
      z.object({ by: z.literal("card"), ref: z.string().optional() }),
      z.object({ by: z.literal("cash"), ref: z.string().nullable() }),
    ]).optional(),
    pair: z.tuple([z.string(), z.record(z.string(), z.array(z.number()))]).optional(),
    get next() {
      return tree.optional();
    },
  });
  const args = {
    pay: { by: "card", ref: null },
    next: { pay: { by: "cash", ref: null }, pair: ["[]", { a: "[1]" }], next: null },
  };
  assert.deepEqual((await checkArguments(tree, args)).value, {
    pay: { by: "card" },
    next: { pay: { by: "cash", ref: null }, pair: ["[]", { a: [1] }] },
  });
});

Deno.test("arguments that fit are never altered", async () => {
  const schema = object({ a: { type: ["string", "null", "array"] }, b: {}, c: { enum: [null, "[]"] } });
  const text = fc.constantFrom(null, "[]", '{"a":null}', ID);
  const args = fc.record({ a: text, b: fc.oneof(text, fc.jsonValue()), c: fc.constantFrom(null, "[]") });
  await fc.assert(
    fc.asyncProperty(args, async (each) => assert.equal((await checkArguments(schema, each)).value, each)),
    { seed: 1, numRuns: 200 },
  );
});

Deno.test("an integer that is too long is refused by name, and never rounded", async () => {
  const schemas = [
    object({ ids: { type: "array", items: { type: "integer" } } }),
    z.object({ ids: z.array(z.int()) }),
    z.object({ ids: z.array(z.coerce.number()) }),
  ];
  for (const schema of schemas) {
    for (const ids of [[1, ID], `[1, ${ID}]`]) {
      assert.match(await problem(schema, { ids }), /^ids\.1: This number has too many digits/);
    }
  }
  assert.deepEqual(await checkArguments(z.object({ id: z.bigint() }), { id: ID }), {
    value: { id: BigInt(ID) },
  });
});

Deno.test("arguments that nest thousands deep are refused, also inside a string", async () => {
  const deep = "[".repeat(5000) + "]".repeat(5000);
  const schema = object({ a: { type: "array" } });
  assert.match(await problem(schema, { a: JSON.parse(deep) }), /deeper than 256 levels/);
  assert.match(await problem(schema, { a: deep }), /^a: .*deeper than 256 levels/);
});

Deno.test("dates, sets and maps are described as JSON, and reach the tool as themselves", async () => {
  const zod = z.object({ on: z.date(), tags: z.set(z.string()), by: z.map(z.string(), z.number()) });
  const valibot = v.object({ on: v.date(), tags: v.set(v.string()), by: v.map(v.string(), v.number()) });
  for (const schema of [zod, toStandardJsonSchema(valibot)]) {
    assert.deepEqual(toJsonSchema(schema).properties.on, { type: "string", format: "date-time" });
    const args = { on: "2030-01-31T09:00:00+01:00", tags: ["a"], by: { a: 1 } };
    assert.deepEqual((await checkArguments(schema, args)).value, {
      on: new Date("2030-01-31T08:00:00Z"),
      tags: new Set(["a"]),
      by: new Map([["a", 1]]),
    });
    for (const on of ["2030-02-30", "2030-01-31T09:00:00", "2030-01-31T99:00Z", "soon", 5]) {
      assert.match(await problem(schema, { ...args, on }), /^on: Expected a date such as/);
    }
  }
  const either = z.object({ on: z.union([z.number(), z.object({ day: z.date() }), z.array(z.date())]) });
  assert.deepEqual((await validate(either, { on: ["2030-01-31"] })).value, { on: [new Date("2030-01-31")] });
});

Deno.test("a bare valibot schema's error says how to wrap it", () => {
  assert.throws(() => toJsonSchema(v.object({})), /toStandardJsonSchema/);
});

Deno.test("patterns that the u flag refuses are still checked", async () => {
  const cases = [
    ["^[A-Z]{2}\\-\\d+$", "AB-12", "AB12"],
    ["^[\\w-.]+\\@\\_$", "a-b.c@_", "a b@_"],
    ["^{\\p{L}{2}}$", "{éa}", "{é}"],
  ];
  for (const [pattern, good, bad] of cases) {
    assert.equal(await problem(object({ a: { pattern } }), { a: good }), undefined);
    assert.match(await problem(object({ a: { pattern } }), { a: bad }), /pattern/);
    const keyed = { patternProperties: { [pattern]: { type: "number" } }, additionalProperties: false };
    assert.equal(await problem(keyed, { [good]: 1 }), undefined);
    assert.ok(await problem(keyed, { [bad]: 1 }));
  }
  assert.equal(await problem(object({ a: { pattern: "(?P<x>a)" } }), { a: "a" }), undefined);
});

Deno.test("a format is a rule in a user's schema, and a note in a server's", async () => {
  const schema = object({ format: { type: "string", format: "date-time" }, b: { format: "int64" } });
  const args = { format: "2030-01-31 09:00", b: "x" };
  assert.match(await problem(schema, args), /^format: String does not match format "date-time"\.$/);
  assert.deepEqual(await checkArguments(ignoringFormats(schema), args), { value: args });
  assert.match(await problem(ignoringFormats(schema), { format: 1 }), /^format: .*"string"/);
  assert.deepEqual(toJsonSchema(ignoringFormats(schema)), schema);
});

Deno.test("the AI SDK's schemas describe and check", async () => {
  const plain = object({ n: { type: "number" } });
  assert.deepEqual(toJsonSchema(jsonSchema(plain)), plain);
  assert.deepEqual(await checkArguments(jsonSchema(plain), { n: null }), { value: {} });
  assert.match(await problem(jsonSchema(plain), { n: "x" }), /^n: /);
  const doubled = zodSchema(z.object({ n: z.number().transform((n) => n * 2) }));
  assert.deepEqual(await checkArguments(doubled, { n: 2 }), { value: { n: 4 } });
  assert.match(await problem(doubled, {}), /expected number/);
  assert.throws(() => toJsonSchema(jsonSchema(Promise.resolve(plain))), /await it first/);
});
