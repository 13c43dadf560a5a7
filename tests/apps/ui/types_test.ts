import { join } from "node:path";
import { CHECKOUT, exec } from "../../support/checkout.ts";

Deno.test("toUIMessages gives what the AI SDK's own type takes", async () => {
  await exec([Deno.execPath(), "check", "-q", "apps/ui/sdk_types.ts"], join(CHECKOUT, "tests"));
});
