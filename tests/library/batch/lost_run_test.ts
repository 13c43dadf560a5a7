import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { IN_CHECKOUT } from "../../support/checkout.ts";
import { desk, itemsOf, linesIn } from "./support.ts";

Deno.test("after a crash with the store in memory, only an item that can do no harm starts again", async () => {
  for (const [readOnly, expected] of [[false, "not_found"], [true, undefined]]) {
    await using d = await desk();
    const program = d.file(
      "batch.ts",
      `import { createTroupe } from ${JSON.stringify(import.meta.resolve("../../../mod.ts"))};
      import { scripted } from ${JSON.stringify(import.meta.resolve("../../../testing/mod.ts"))};
      const script = scripted([{ calls: [["pay"]] }, "done"]);
      const troupe = await createTroupe({ plugins: [script] });
      const run = () => Deno.args[0] === "crash" ? Deno.exit(0) : console.log("again");
      troupe.agent({ name: "a", model: script.model, tools: [{ name: "pay", description: "Pays", readOnly: ${readOnly}, run }] });
      await troupe.batch("a", [{ message: "go" }], { out: ${JSON.stringify(d.out)} });
      await troupe.close();`,
    );
    const start = async (how) =>
      (await promisify(execFile)(Deno.execPath(), ["run", "-qA", ...IN_CHECKOUT, program, how])).stdout;
    await start("crash");
    const printed = await start("rerun") + await start("rerun");
    const [{ error }] = linesIn(readFileSync(d.out, "utf8"));
    assert.deepEqual([printed, error?.code], [readOnly ? "again\n" : "", expected]);
  }
});

Deno.test("a failed item whose run is gone does not run its functions again", async () => {
  await using d = await desk();
  let charges = 0;
  d.troupe.sequential("order", [function charge() {
    charges++;
  }, function ship() {
    throw new Error("No carrier.");
  }]);
  const batch = () => d.troupe.batch("order", itemsOf(1), { out: d.out });
  await batch();
  await d.troupe.store.delete(d.column("run_id")[0]);
  for (let rerun = 0; rerun < 2; rerun++) {
    await batch();
    assert.deepEqual([d.lines()[0].error.code, charges], ["not_found", 1]);
  }
});
