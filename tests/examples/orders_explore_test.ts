import assert from "node:assert/strict";
import { createTroupe } from "../../mod.ts";
import { KEY_ENV } from "../support/keys.ts";
import { explore } from "../../testing/mod.ts";
import { read } from "../support/checkout.ts";
import { tempFolder } from "../support/team.ts";

async function copyOfExample(folder, edit = (config) => config) {
  const shop = read("examples/orders/shop.ts")
    .replace("@troupe/agents", import.meta.resolve("../../mod.ts"))
    .replace('"zod"', `"${import.meta.resolve("zod")}"`);
  await Deno.writeTextFile(folder.file("shop.ts"), shop);
  await Deno.writeTextFile(folder.file("agents.yaml"), edit(read("examples/orders/agents.yaml")));
  return await createTroupe({ config: folder.file("agents.yaml"), env: KEY_ENV });
}

const ORDER = {
  variables: { order: "A-1", cents: 5900 },
  tools: { charge: [{ receipt: "R-1" }], book: [{ booking: "B-1" }] },
  signals: { carrier: [{ tracking: "P-7" }] },
  maxFaults: 1,
  invariant({ done }) {
    const count = (name) => done.filter((each) => each === name).length;
    assert.ok(count("charge") <= 1 && count("book") <= 1, "Done twice.");
    assert.ok(!(count("confirm") && count("undo charge")), "Both sent and refunded.");
    if (count("apologise")) assert.equal(count("undo charge"), count("charge"), "Charged for nothing.");
  },
};

Deno.test("on no path does the order example charge twice, or charge for nothing", async () => {
  await using folder = await tempFolder();
  await using troupe = await copyOfExample(folder);
  const { failure, complete, endings } = await explore(troupe, "order", ORDER);
  assert.equal(failure?.trace, undefined);
  assert.ok(complete && endings.completed > 20, JSON.stringify(endings));
});

Deno.test("a copy that has lost its undo is caught, by a trace that replays", async () => {
  await using folder = await tempFolder();
  await using troupe = await copyOfExample(folder, (config) => config.replace("undo: true", "undo: false"));
  const { failure } = await explore(troupe, "order", ORDER);
  assert.match(failure.trace, /charge is done.*book.*apologise is done.*Charged for nothing/s);
  const { status, variables } = await troupe.replay(failure.export).result;
  assert.deepEqual([status, variables.receipt], ["completed", "R-1"]);
});
