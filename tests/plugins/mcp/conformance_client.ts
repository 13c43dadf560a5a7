// The client that the conformance suite starts. It calls each tool of the server at the given address, and logs in
// when it is told to, as a person would.
import { discoverOAuthServerInfo } from "@modelcontextprotocol/client";
import { direct, folder } from "./support.ts";

const scenario = Deno.env.get("MCP_CONFORMANCE_SCENARIO");
const given = JSON.parse(Deno.env.get("MCP_CONFORMANCE_CONTEXT") ?? "{}");
const oauth = {
  clientId: scenario === "auth/basic-cimd"
    ? "https://conformance-test.local/client-metadata.json"
    : given.client_id,
  clientSecret: given.client_secret,
  // The suite does not say who gave out the secret, as a person would know.
  issuer: given.client_secret && (await discoverOAuthServerInfo(Deno.args.at(-1))).authorizationServerUrl,
  grant: scenario === "auth/pre-registration" ? "authorization_code" as const : undefined,
};

using files = folder();
for (let logins = 0;; logins++) {
  await using s = direct({ url: Deno.args.at(-1), oauth }, files.dir);
  try {
    for (const { name } of await s.list()) await s.call(name.slice("s__".length), { a: 2, b: 3 });
    break;
  } catch (error) {
    if (logins === 2 || !String(error).includes("troupe mcp login s")) throw error;
    await s.login();
  }
}
