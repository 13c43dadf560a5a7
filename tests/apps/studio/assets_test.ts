import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { servePage } from "../../../apps/studio/mod.ts";

const get = (path: string, headers = {}) => servePage(path, new Request("http://localhost/", { headers }));

Deno.test("the studio's script declares every name that it uses", async () => {
  const globals = "document, window, requestAnimationFrame, cancelAnimationFrame";
  const input = await (await get("/studio/app.js"))!.text();
  const args = ["lint", "--no-config", "--json", "--rules-tags=", "--rules-include=no-undef", "-"];
  const missingIn = (input: string) => {
    const { diagnostics, errors } = JSON.parse(
      spawnSync(Deno.execPath(), args, { input, encoding: "utf8" }).stdout,
    );
    return [...errors, ...diagnostics].map(({ message }) => message.split(" ")[0]).filter((name) =>
      !globals.split(", ").includes(name)
    );
  };
  assert.deepEqual(missingIn(`${input}\nnotExported();`), ["notExported"]);
});

Deno.test("whatever the browser's code exports survives being written out", async () => {
  for (const [name, value] of Object.entries(await import("../../../apps/studio/web/mod.ts"))) {
    if (typeof value !== "function") assert.deepEqual(JSON.parse(JSON.stringify(value)), value, name);
  }
});

Deno.test("the pages allow no inline script and no other host", async () => {
  for (const path of ["/studio", "/docs"]) {
    const policy = (await get(path))!.headers.get("content-security-policy")!;
    assert.match(policy, /default-src 'none'.*script-src 'self'( 'sha256-[^']+')?;.*connect-src 'self'/);
  }
});

Deno.test("an asset that has not changed is not sent again", async () => {
  const tag = (await get("/studio/app.css"))!.headers.get("etag");
  assert.equal((await get("/studio/app.css", { "if-none-match": tag }))!.status, 304);
  assert.equal((await get("/studio/app.js", { "if-none-match": tag }))!.status, 200);
});

Deno.test("only the modules of the browser's libraries are served", async () => {
  assert.equal((await get("/studio/lib/preact/preact.mjs"))!.status, 200);
  const others = [
    "preact/../package.json",
    "preact/../hooks/src/index.js",
    "preact/gone.js",
    "yaml/index.js",
  ];
  for (const path of [...others, `preact/${"a".repeat(5000)}.js`]) {
    assert.equal(await get(`/studio/lib/${path}`), undefined, path);
  }
});
