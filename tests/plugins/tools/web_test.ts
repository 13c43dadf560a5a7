import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { builtinTools } from "../../../plugins/tools/mod.ts";
import { download } from "../../../plugins/tools/web/download.ts";
import { checkedAddresses, isAllowedHost, isPublicAddress } from "../../../plugins/tools/web/guard.ts";
import { load, serve } from "./fixture.ts";

function fetchFrom(server, path = "/", settings = {}, context = {}) {
  const toolSettings = { web_fetch: { allow_hosts: ["127.0.0.1"], ...settings } };
  return load(builtinTools, { toolSettings }).call("web_fetch", { url: server.url + path }, context);
}

// The first two tests are of pure functions, and connect to nothing.
Deno.test("only addresses on the public internet pass the guard", () => {
  const refused =
    `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
    198.18.0.1 0x7f.1 2130706433 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::7f00:1
    64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: nonsense`;
  assert.deepEqual(refused.split(/\s+/).filter(isPublicAddress), []);
  const allowed = [
    "93.184.216.34",
    "172.32.0.1",
    "2a00:1450::1",
    "::ffff:93.184.216.34",
    "64:ff9b::5db8:d822",
  ];
  assert.deepEqual(allowed.filter(isPublicAddress), allowed);
});

Deno.test("a name is refused when any of its addresses is private, unless it is allowed", async () => {
  const check = (url, addresses, allow = []) =>
    checkedAddresses(new URL(url), allow, () => Promise.resolve(addresses));
  assert.deepEqual(await check("https://shop.test", ["93.184.216.34"]), [
    "93.184.216.34",
  ]);
  await assert.rejects(check("https://shop.test", ["93.184.216.34", "10.0.0.1"]), /allow_hosts/);
  assert.deepEqual(await check("https://shop.test", ["10.0.0.1"], ["SHOP.test:443"]), ["10.0.0.1"]);
  await assert.rejects(check("file:///notes.txt", []), /only http and https/);
  await assert.rejects(check("https://me:pw@shop.test", []), /password/);
  assert.equal(
    isAllowedHost(new URL("http://shop.test:81"), [
      "shop.test:80",
      "test",
      "a.shop.test",
    ]),
    false,
  );
});

Deno.test("a loopback server is not reached, by any spelling or by a redirect", async () => {
  await using inner = await serve((_, response) => response.end("private"));
  await using outer = await serve((_, response) => response.writeHead(302, { location: inner.url }).end());
  for (const host of ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"]) {
    const url = `http://${host}:${inner.port}/`;
    await assert.rejects(load(builtinTools).call("web_fetch", { url }), /not a public address/);
  }
  await assert.rejects(
    fetchFrom(outer, "/", { allow_hosts: [`127.0.0.1:${outer.port}`] }),
    /not a public address/,
  );
  assert.deepEqual([outer.requests.length, inner.requests.length], [1, 0]);
  assert.equal(await fetchFrom(outer), `[Redirected to ${inner.url}/]\nprivate`);
});

Deno.test("the connection goes to the address that was checked", async () => {
  await using server = await serve((request, response) => response.end(request.headers.host));
  const { bytes } = await download(
    new URL(`http://shop.test:${server.port}/`),
    {
      allowHosts: ["shop.test"],
      maxBytes: 100,
      signal: new AbortController().signal,
      resolve: () => Promise.resolve(["127.0.0.1"]),
    },
  );
  assert.equal(new TextDecoder().decode(bytes), `shop.test:${server.port}`);
});

Deno.test("a page comes as text, in its own character set", async () => {
  const html =
    `<meta charset="iso-8859-1"><script>run()</script><h2>Café</h2><p>Tea &amp; <a href="/p">pots</a></p>
    <table><tr><td>Green<td>4</table>`;
  await using server = await serve((_, response) =>
    response.writeHead(200, {
      "content-type": "text/html",
      "content-encoding": "gzip",
    }).end(gzipSync(Buffer.from(html, "latin1")))
  );
  assert.equal(await fetchFrom(server), `## Café\n\nTea & pots [${server.url}/p]\n\nGreen | 4 |`);
});

Deno.test("a redirect is named, and links start from the final address or the page's base", async () => {
  const pages = {
    "/docs/v2/": '<a href="../fuses.html">Fuses</a> <a href="mailto:a@shop.test">Mail</a>',
    "/based": '<head><base href="/shop/"></head><body><a href="pots?a=1">Pots</a>',
  };
  await using server = await serve(({ url }, response) =>
    pages[url]
      ? response.setHeader("content-type", "text/html").end(pages[url])
      : response.writeHead(302, { location: "/docs/v2/" }).end()
  );
  const read = async (path) => (await fetchFrom(server, path)).replaceAll(server.url, "SITE");
  assert.equal(
    await read("/start"),
    "[Redirected to SITE/docs/v2/]\nFuses [SITE/docs/fuses.html] Mail [a@shop.test]",
  );
  assert.equal(await read("/based"), "Pots [SITE/shop/pots?a=1]");
});

Deno.test("lists keep their marks, and nesting does not multiply a page's size", async () => {
  const pages = {
    "/list": "<ol start=3>\n<li><p>Boil</p>\n<li>Pour<ul><li>slowly</ul>\n</ol>",
    "/deep": "<blockquote><ul><li>".repeat(30) + "<pre>" + "a\n".repeat(10_000),
  };
  await using server = await serve(({ url }, response) =>
    response.setHeader("content-type", "text/html").end(pages[url])
  );
  assert.equal(await fetchFrom(server, "/list"), "3. Boil\n\n4. Pour\n- slowly");
  assert.ok((await fetchFrom(server, "/deep")).length <= pages["/deep"].length);
});

Deno.test("endless, exploding, binary and failing pages each end clearly", async () => {
  const pages = {
    "/endless": (response) => response.write("x".repeat(100_000)),
    "/bomb": (response) =>
      response.setHeader("content-encoding", "gzip").end(gzipSync(Buffer.alloc(2e7, "x"))),
    "/deep": (response) =>
      response.setHeader("content-type", "text/html").end("top" + "<div>".repeat(300_000)),
    "/image": (response) => response.setHeader("content-type", "image/png").end("PNG"),
    "/gone": (response) => response.writeHead(404).end("No such tea"),
    "/loop": (response) => response.writeHead(307, { location: "/loop" }).end(),
    "/stall": (response) => response.write("x"),
  };
  await using server = await serve(({ url }, response) => pages[url](response));
  for (const path of ["/endless", "/bomb"]) {
    assert.match(await fetchFrom(server, path, { max_bytes: 9 }), /^x{9}\n\[Cut/);
  }
  assert.match(await fetchFrom(server, "/deep"), /^top[^]*\[Cut/);
  await assert.rejects(fetchFrom(server, "/image"), /not text \(image\/png\)/);
  await assert.rejects(fetchFrom(server, "/gone"), /answered 404 \(No such tea\)/);
  await assert.rejects(fetchFrom(server, "/loop"), /more than 5 times/);
  await assert.rejects(
    fetchFrom(server, "/stall", {}, { signal: AbortSignal.timeout(200) }),
    { name: "TimeoutError" },
  );
});

Deno.test("the weather comes from the base URL, which both of the tool's names share", async () => {
  const report = {
    current_condition: [{
      temp_C: "21",
      temp_F: "70",
      FeelsLikeC: "20",
      humidity: "60",
      windspeedKmph: "9",
      weatherDesc: [{ value: "Sunny" }],
    }],
    weather: [{ date: "2027-01-03", mintempC: "15", maxtempC: "24" }],
  };
  await using server = await serve(({ url }, response) => {
    if (url.startsWith("/Nowhere")) return response.writeHead(404).end();
    response.end(url.startsWith("/Busy") ? "Try later" : JSON.stringify(report));
  });
  const { call } = load(builtinTools, { toolSettings: { weather: { base_url: `${server.url}/` } } });
  assert.match(
    await call("weather", { location: "São Paulo/?" }),
    /Sunny, 21°C \(70°F\)\n.*60%.*\n2027-01-03: 15 to 24°C/,
  );
  assert.equal(server.requests[0].url, "/S%C3%A3o%20Paulo%2F%3F?format=j1");
  await assert.rejects(call("get_weather", { location: "Nowhere" }), /place is unknown/);
  await assert.rejects(call("weather", { location: "Busy" }), /no report \(Try later\)/);
  await assert.rejects(call("weather", { location: " " }), /Name a place/);
});
