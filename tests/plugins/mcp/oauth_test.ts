import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTroupe, OutcomeUnknownError } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { Project, until } from "../../support/cli.ts";
import { serveShop } from "./modern_server.ts";
import { direct, team } from "./support.ts";

/** A server that is its own authorization server. Each refresh token works once. */
function guarded(seconds = 3_600) {
  const access = new Set<string>();
  const refresh = new Set<string>();
  const grants: string[] = [];
  let refusals = 0;
  const server = serveShop(async (request) => {
    const { origin, pathname, searchParams } = new URL(request.url);
    switch (pathname) {
      case "/.well-known/oauth-protected-resource/mcp":
        return Response.json({ resource: `${origin}/mcp`, authorization_servers: [origin] });
      case "/.well-known/oauth-authorization-server":
        return Response.json({
          issuer: origin,
          authorization_endpoint: `${origin}/authorize`,
          token_endpoint: `${origin}/token`,
          registration_endpoint: `${origin}/register`,
          response_types_supported: ["code"],
          code_challenge_methods_supported: ["S256"],
        });
      case "/register":
        return Response.json({ ...await request.json(), client_id: "registered" });
      case "/authorize":
        return Response.redirect(
          `${searchParams.get("redirect_uri")}?code=c&state=${searchParams.get("state")}`,
        );
      case "/token": {
        const form = new URLSearchParams(await request.text());
        const grant = form.get("grant_type")!;
        grants.push(grant);
        const isRight = grant === "client_credentials"
          ? request.headers.get("authorization") === `Basic ${btoa("robot:right-secret-123")}`
          : grant === "authorization_code" || refresh.delete(form.get("refresh_token")!);
        if (!isRight) {
          return Response.json({ error: "invalid_grant", error_description: "No." }, { status: 400 });
        }
        const [access_token, refresh_token] = [crypto.randomUUID(), crypto.randomUUID()];
        access.add(access_token);
        refresh.add(refresh_token);
        return Response.json({ access_token, refresh_token, token_type: "Bearer", expires_in: seconds });
      }
    }
    if (access.has(request.headers.get("authorization")?.slice("Bearer ".length) ?? "")) return;
    refusals++;
    return new Response(null, { status: 401, headers: { "www-authenticate": "Bearer" } });
  });
  return { ...server, access, refresh, grants, refusals: () => refusals };
}

const loginFile = (dir: string) => {
  const folder = join(dir, ".troupe", "logins");
  return join(folder, readdirSync(folder).find((name) => name.endsWith(".json"))!);
};

Deno.test("a server that needs a login names the command, which logs in", async () => {
  await using server = guarded();
  await using project = new Project({
    "agents.yaml": {
      mcp_servers: { shop: { url: server.url } },
      agents: [{ name: "a", model: "local/rules", tools: ["shop"] }],
    },
  });
  const run = () => project.start(["run", "a", "Hi"]).ended;
  assert.match((await run()).stderr, /needs a login. Run "troupe mcp login shop"/);
  assert.match((await project.start(["mcp", "login", "shp"]).ended).stderr, /no MCP server "shp".*: shop/);

  const { seen, ended } = project.start(["mcp", "login", "shop"]);
  await until("the address", () => /http:\S+\n/.test(seen.stderr));
  await (await fetch(/http:\S+/.exec(seen.stderr)![0])).text();
  assert.equal((await ended).code, 0);
  assert.equal(statSync(loginFile(project.dir)).mode & 0o777, 0o600);
  assert.doesNotMatch((await run()).stderr, /shop/);
});

Deno.test("a login's tokens are secrets, and its file is closed to the file tools", async () => {
  await using server = guarded();
  await using s = direct({ url: server.url });
  await s.login();
  const script = scripted([{ calls: [["file_reader", { path: loginFile(s.dir) }]] }, "done"]);
  await using troupe = await createTroupe({
    dir: s.dir,
    mcpServers: { s: { url: server.url } },
    toolSettings: { file_reader: { root: "." } },
    plugins: [script],
  });
  await troupe.run(troupe.agent({ name: "a", model: script.model, tools: ["s", "file_reader"] }), "Go")
    .text();
  assert.match(String(script.requests[1].messages.at(-1)!.content), /is refused/);
  assert.equal(troupe.redact([...server.access, ...server.refresh].join(" ")), "[redacted] [redacted]");
});

Deno.test("clients that share a login refresh it once between them", async () => {
  await using server = guarded();
  await using one = direct({ url: server.url });
  await using two = direct({ url: server.url }, one.dir);
  await one.login();
  await Promise.all([one.list(), two.list()]);
  server.access.clear();
  assert.deepEqual(await Promise.all([one.call("era"), two.call("era")]), ["modern", "modern"]);
  assert.deepEqual(server.grants, ["authorization_code", "refresh_token"]);

  server.access.clear();
  server.refresh.clear();
  await assert.rejects(one.call("era"), (error: Error) => {
    return !(error instanceof OutcomeUnknownError) &&
      /not renewed \(No\.\). Run "troupe mcp login s"/.test(error.message);
  });
  await two.login();
  assert.equal(await one.call("era"), "modern");
});

Deno.test("a token is replaced before the server has to refuse it", async () => {
  await using server = guarded();
  await using s = direct({ url: server.url });
  await s.login();
  const file = loginFile(s.dir);
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, "utf8")), renewAt: 1 }));
  const refusals = server.refusals();
  server.access.clear();
  assert.equal(await s.call("era"), "modern");
  assert.equal(server.refusals(), refusals);
});

Deno.test("a login that is denied keeps the one before, and a visit without its state does not count", async () => {
  await using server = guarded();
  await using s = direct({ url: server.url });
  await s.login();
  const denied = s.login(async (address) => {
    const { redirect_uri, state } = Object.fromEntries(new URL(address).searchParams);
    assert.match(await (await fetch(`${redirect_uri}?code=c&state=other`)).text(), /not the login/);
    await (await fetch(`${redirect_uri}?error=access_denied&state=${state}`)).text();
  });
  await assert.rejects(denied, /did not log you in: access_denied/);
  assert.equal(await s.call("era"), "modern");
});

Deno.test("a login is not sent to another url, and a damaged one asks for another", async () => {
  await using server = guarded();
  await using s = direct({ url: server.url });
  await s.login();
  await using moved = direct({ url: `${server.url}?v=2` }, s.dir);
  await assert.rejects(moved.list(), /needs a login/);
  writeFileSync(loginFile(s.dir), "{");
  await assert.rejects(s.list(), /needs a login/);
});

Deno.test("client credentials get a token, and another when it is refused or old", async () => {
  await using server = guarded();
  const oauth = { clientId: "robot", clientSecret: "right-secret-123", issuer: new URL(server.url).origin };
  await using s = direct({ url: server.url, oauth });
  assert.equal(await s.call("era"), "modern");
  server.access.clear();
  assert.equal(await s.call("era"), "modern");
  assert.deepEqual(server.grants, ["client_credentials", "client_credentials"]);
  assert.ok([...server.access, oauth.clientSecret].every((secret) => s.secrets.has(secret)));
  await assert.rejects(s.login(), /needs no login/);

  await using brief = guarded(0.001);
  await using other = direct({ url: brief.url, oauth: { ...oauth, issuer: new URL(brief.url).origin } });
  await other.list();
  await until("a renewal", async () => await other.call("era") && brief.grants.length > 1);
  assert.equal(brief.refusals(), 1);
});

Deno.test("a wrong secret is named, and a secret goes to no other issuer", async () => {
  await using server = guarded();
  const elsewhere = { clientId: "robot", clientSecret: "right-secret-123", issuer: `${server.url}/other` };
  const wrong = { clientId: "robot", clientSecret: "wrong-secret-123", issuer: new URL(server.url).origin };
  await using t = await team({
    wrong: { url: server.url, oauth: wrong, optional: true },
    bound: { url: server.url, oauth: elsewhere, optional: true },
  });
  assert.deepEqual(await t.offered(), []);
  assert.match(t.warnings.join("\n"), /"wrong" cannot be reached: its client credentials got no token: No\./);
  await using s = direct({ url: server.url, oauth: { ...elsewhere, grant: "authorization_code" } });
  await assert.rejects(s.login(), /did not log you in: .*mcp\/other/);
  assert.equal(server.access.size, 0);
});
