import assert from "node:assert/strict";
import { ToolError } from "../../../mod.ts";
import { direct, rough, team } from "./support.ts";

Deno.test("the tools of every page are offered under their server's name, and listed once", async () => {
  await using t = await team({ left: rough(), right: rough() });
  const names = await t.offered();
  assert.equal(names.length, 24);
  assert.ok(names.includes("left__pid") && names.includes("right__files.read"));
  assert.notEqual(await t.call("left__pid"), await t.call("right__pid"));
  assert.equal(t.lines("methods").filter((method) => method === "tools/list").length, 4);
  assert.deepEqual(t.warnings, []);
});

Deno.test("a cursor that repeats ends the list with a warning", async () => {
  await using t = await team({ s: rough("endless") });
  assert.equal((await t.offered()).length, 12);
  assert.match(t.warnings.join(), /"s" never ends its list/);
});

Deno.test("an empty cursor leads to the next page, and is the end where the server starts again", async () => {
  for (const mode of ["empty_cursor", "empty_end"]) {
    await using t = await team({ s: rough(mode) });
    assert.deepEqual([(await t.offered()).length, t.warnings], [12, []]);
  }
});

Deno.test("isError is the server's answer, while a result that breaks its schema may have acted", async () => {
  await using s = direct(rough());
  await assert.rejects(s.call("fail"), ToolError);
  const { name } = await s.call("count", { n: "two" }).catch((error) => error);
  assert.equal(name, "ToolInvocationError");
});

Deno.test("an unusable schema costs only its tool", async () => {
  await using t = await team({ s: rough("schemas") });
  assert.deepEqual(await t.offered(), ["s__sound"]);
  assert.deepEqual(
    t.warnings.map((warning) => /tool "(\w+)" of the MCP server "s"/.exec(warning)?.[1]),
    ["no_schema", "list_schema", "lost_ref", "bad_type"],
  );
  assert.equal(await t.call("s__sound", { type: "x" }), "sound");
});

Deno.test("a list that the server says has changed is read again", async () => {
  await using t = await team({ s: rough() });
  await t.call("s__grow");
  assert.equal(await t.call("s__grown"), "grown");
});

Deno.test("results reach the model as it can read them", async (test) => {
  await using t = await team({ s: rough() });
  await test.step("isError is a failed call", async () => {
    const types = (await Array.fromAsync(t.start("s__fail"))).map(({ type }) => type);
    assert.ok(types.includes("tool.failed"));
    assert.equal(await t.call("s__fail"), "Error: No such order.");
  });
  await test.step("structured content is checked, on the first page too", async () => {
    assert.equal(await t.call("s__count", { n: 2 }), '{"n":2}');
    assert.match(await t.call("s__count", { n: "two" }), /ran, but its result breaks its own output schema/);
  });
  await test.step("what no provider takes becomes text", async () => {
    assert.match(await t.call("s__odd"), /Left out: content \(image\/svg\+xml\).*\n.*"hologram"/);
  });
});

Deno.test("only a hint makes a tool read-only or idempotent", async () => {
  await using s = direct(rough());
  const tools = await s.list();
  assert.deepEqual(tools.filter((tool) => tool.readOnly).map(({ name }) => name), ["s__look"]);
  assert.deepEqual(tools.filter((tool) => tool.idempotent).map(({ name }) => name), ["s__look", "s__set"]);
});

Deno.test("a server gets its own variables and few others", async () => {
  await using t = await team({ s: { ...rough(), env: { REGION: "north" } } });
  const { REGION, ...rest } = JSON.parse(await t.call("s__env"));
  assert.equal(REGION, "north");
  const usual = /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|DENO_\w+|NODE_\w+|__CF\w+)$/;
  assert.deepEqual(Object.keys(rest).filter((name) => !usual.test(name)), []);
});

Deno.test("a pattern that needs another dialect keeps its tool, and is checked where it can be", async () => {
  await using t = await team({ s: rough("lenient") });
  assert.equal(await t.call("s__escaped", { a: "AB-12" }), "escaped");
  assert.match(await t.call("s__escaped", { a: "nope" }), /^Error/);
  assert.equal(await t.call("s__python", { a: "12" }), "python");
  assert.deepEqual(t.warnings, []);
});

Deno.test("structured content reaches the model once, whatever text is beside it", async () => {
  await using s = direct(rough("lenient"));
  const told = (text: string, structuredContent: object) =>
    s.call("echo", { content: [{ type: "text", text }], structuredContent });
  assert.equal(await told("Found 2.", { shops: ["Lund", "Oslo"] }), 'Found 2.\n{"shops":["Lund","Oslo"]}');
  assert.equal(await told('{ "b": 2, "a": 1 }', { a: 1, b: 2 }), '{ "b": 2, "a": 1 }');
  assert.equal(await told("Sunny", { result: "Sunny" }), "Sunny");
});

Deno.test("a result is not refused over a format", async () => {
  await using s = direct(rough("lenient"));
  assert.equal(await s.call("echo", { structuredContent: { at: "3 May" } }), '{"at":"3 May"}');
});

Deno.test("the list is the same array until the server changes it", async () => {
  await using s = direct(rough());
  const first = await s.list();
  assert.equal(await s.instructions(), "Count first.");
  assert.equal(await s.list(), first);
  await s.call("grow");
  const second = await s.list();
  assert.deepEqual(second.slice(first.length).map(({ name }) => name), ["s__grown"]);
  assert.equal(await s.list(), second);
  assert.equal(s.lines("methods").filter((method) => method === "tools/list").length, 4);
});
