import assert from "node:assert/strict";
import { servePage } from "../../../apps/studio/mod.ts";

const get = (path: string, headers = {}) => servePage(path, new Request("http://localhost/", { headers }));

Deno.test("the pages allow no inline script and no other host", async () => {
  for (const path of ["/studio", "/docs"]) {
    const policy = (await get(path))!.headers.get("content-security-policy")!;
    assert.match(policy, /default-src 'none'.*script-src 'self';.*connect-src 'self'/);
  }
});

Deno.test("an asset that has not changed is not sent again", async () => {
  const tag = (await get("/studio/app.css"))!.headers.get("etag");
  assert.equal((await get("/studio/app.css", { "if-none-match": tag }))!.status, 304);
  assert.equal((await get("/studio/app.js", { "if-none-match": tag }))!.status, 200);
});

Deno.test("the licences of the bundled packages are served with them", async () => {
  const licenses = await (await get("/studio/licenses.txt"))!.text();
  for (const name of ["preact", "marked", "@dagrejs/dagre"]) {
    assert.match(licenses, RegExp(`^${name} \\d`, "m"));
  }
  assert.match(licenses, /Permission is hereby granted/);
});

Deno.test("no other file is served", async () => {
  for (const path of ["bundle.json", "web/main.tsx", "lib/rapidoc/../package.json"]) {
    assert.equal(await get(`/studio/${path}`), undefined, path);
  }
});
