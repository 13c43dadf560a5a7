import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, read } from "../support/checkout.ts";
import { agentChart, DRAWING, PAGE } from "./agent_chart.ts";

Deno.test("the architecture page shows the agent's machine as it is", () => {
  assert.match(agentChart(), /ready --> thinking.*thinking --> acting.*acting --> ready/s);
  assert.equal(DRAWING.exec(read(PAGE))[0], agentChart(), "Run `deno task chart`.");
});

Deno.test("every file and folder that the architecture page names exists", () => {
  const paths = read(PAGE).match(/(?<=`)[a-z]+\/[\w./]*(?=`)/g);
  assert.ok(paths.length > 20);
  assert.deepEqual(paths.filter((path) => !existsSync(join(CHECKOUT, path))), []);
});
