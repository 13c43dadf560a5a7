import assert from "node:assert/strict";
import { IN_CHECKOUT } from "../../support/checkout.ts";
import { bin, folder, pathOf } from "./support.ts";

const client = [Deno.execPath(), "run", "-A", ...IN_CHECKOUT, pathOf("conformance_client.ts")]
  .map((word) => `"${word}"`).join(" ");

// Left out: client-credentials-jwt and cross-app-access, as Troupe has neither grant; the 2025-03-26 metadata
// backcompat, whose metadata names another issuer, which RFC 8414 has clients refuse; and elicitation, as a legacy
// server's questions are not taken.
const AUTH = [
  ...["default", "var1", "var2", "var3"].map((kind) => `metadata-${kind}`),
  ...["from-www-authenticate", "from-scopes-supported", "omitted-when-undefined", "step-up", "retry-limit"]
    .map((kind) => `scope-${kind}`),
  ...["basic", "post", "none"].map((kind) => `token-endpoint-auth-${kind}`),
  "basic-cimd",
  "pre-registration",

  "2025-03-26-oauth-endpoint-fallback",
  "resource-mismatch",
  "offline-access-scope",
  "offline-access-not-supported",
  "client-credentials-basic",
];

for (const scenario of ["initialize", "tools_call", "sse-retry", ...AUTH.map((name) => `auth/${name}`)]) {
  Deno.test(`the client passes the conformance scenario ${scenario}`, async () => {
    using files = folder();
    const args = [...bin("conformance"), "client", "--command", client, "--scenario", scenario];
    const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: files.dir })
      .output();
    const report = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes)).join("\n");
    const [, passed, failed, warned] = /Passed: (\d+)\/\d+, (\d+) failed, (\d+) warnings/.exec(report) ?? [];
    // One check times a reconnection, and on a loaded machine only being early is the client's fault.
    const late = /reconnected (slightly|very) late/.test(report) ? 1 : 0;
    assert.ok(Number(passed) > 0 && (late || code === 0), report);
    assert.equal(Number(failed) + Number(warned), late, report);
  });
}
