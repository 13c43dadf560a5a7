import assert from "node:assert/strict";
import type { Part } from "../../../mod.ts";
import { bin, team } from "./support.ts";

Deno.test("the reference server works", async (test) => {
  await using t = await team({
    all: { command: Deno.execPath(), args: [...bin("server-everything"), "stdio"] },
  });

  await test.step("text, with the arguments checked first", async () => {
    assert.match(await t.call("all__get-sum", { a: 2, b: 3 }), /5/);
    assert.match(await t.call("all__get-sum", { a: "two" }), /^Error/);
  });
  await test.step("an image stays an image", async () => {
    await t.call("all__get-tiny-image");
    const parts = t.script.requests.at(-1)!.messages.at(-1)!.content as Part[];
    const image = parts.find((part) => part.type === "image");
    assert.ok(image?.type === "image" && image.mediaType === "image/png" && image.data.startsWith("iVBOR"));
  });
  await test.step("structured content, links and resources", async () => {
    assert.ok(
      "temperature" in JSON.parse(await t.call("all__get-structured-content", { location: "Chicago" })),
    );
    assert.match(await t.call("all__get-resource-links", { count: 2 }), /demo:\/\/resource/);
    assert.match(await t.call("all__get-resource-reference"), /Resource 1/);
  });
  await test.step("its resources are listed and read", async () => {
    const [{ uri }] = JSON.parse(await t.call("all__list_resources")).resources;
    assert.match(await t.call("all__read_resource", { uri }), /^demo:.*\n# Everything Server/);
  });
  await test.step("progress becomes events", async () => {
    const events = await Array.fromAsync(
      t.start("all__trigger-long-running-operation", { duration: 0.6, steps: 3 }),
    );
    assert.deepEqual(events.find((event) => event.type === "tool.progress")?.value, {
      progress: 1,
      total: 3,
    });
  });
  await test.step("only the tool that needs tasks is left out", () => {
    assert.equal(t.warnings.length, 1);
    assert.match(t.warnings[0], /"simulate-research-query" .* only as an MCP task/);
  });
});
