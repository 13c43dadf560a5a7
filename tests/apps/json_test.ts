import assert from "node:assert/strict";
import { VAR_FLAG } from "../../apps/cli/flags.ts";
import { readJson } from "../../apps/cli/input.ts";
import { createHandler } from "../../apps/server/mod.ts";
import { parseObject } from "../../apps/studio/web/json.ts";
import { teamWith } from "../support/team.ts";

const TYPED = '{"order": [1234567890123456789, 1234567890123456, 0.12345678901234568]}';
const KEPT = { order: ["1234567890123456789", 1234567890123456, 0.12345678901234568] };

Deno.test("a long whole number keeps its digits in JSON that a person types", () => {
  assert.deepEqual(Object.values(VAR_FLAG)[0].parse(`v=${TYPED}`, undefined), { v: KEPT });
  assert.deepEqual(readJson(TYPED, "The payload"), KEPT);
  assert.deepEqual(parseObject(TYPED, "The variables"), KEPT);
});

Deno.test("a long whole number keeps its digits in a request's body", async () => {
  await using troupe = await teamWith(() => "Fine.");
  troupe.member("clerk");
  const response = await createHandler(troupe, { worker: false })(
    new Request("http://localhost/agents/clerk/execute", {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: `{"message": "Hi", "variables": ${TYPED}}`,
    }),
  );
  assert.deepEqual((await response.json()).variables, KEPT);
});
