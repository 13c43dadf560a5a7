// Node's fetch differs from Deno's, so these run on Node.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createServer } from "node:http";
import { connect } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { startModelServer } from "../support/model_server.ts";
import { NODE, nodeTest } from "../support/node.ts";

async function askOnNode(url: string, env: Record<string, string>, before = "") {
  const script = `
    import { listener, providersWith, requestOf } from ${JSON.stringify(import.meta.resolve("./support.ts"))};
    ${before}
    const mock = providersWith({ mock: { baseUrl: "${url}", maxRetries: 0 } }).get("mock");
    console.log((await mock.stream(requestOf(), listener().stream)).text);`;
  // Variables that are left out would be inherited.
  const unset = [
    "-u",
    "http_proxy",
    "-u",
    "HTTP_PROXY",
    "-u",
    "https_proxy",
    "-u",
    "HTTPS_PROXY",
    "-u",
    "no_proxy",
    "-u",
    "NO_PROXY",
  ];
  const set = Object.entries(env).map((pair) => pair.join("="));
  const node = [...NODE, "--input-type=module", "-e", script];
  const cwd = new URL("../..", import.meta.url);
  return (await promisify(execFile)("env", [...unset, ...set, ...node], { cwd })).stdout;
}

nodeTest("on Node, HTTP_PROXY is used, but not for loopback unless NO_PROXY says otherwise", async () => {
  await using model = await startModelServer(() => "Hi");
  const { host, port } = new URL(model.url);
  const tunnels: string[] = [];
  const proxy = createServer().on("connect", (request, client) => {
    tunnels.push(request.url!);
    const upstream = connect(Number(port), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
    client.on("error", () => {}).on("close", () => upstream.destroy());
    client.pipe(upstream).on("error", () => {}).pipe(client);
  });
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  try {
    const HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
    assert.deepEqual([await askOnNode(model.url, { HTTP_PROXY }), tunnels], ["Hi\n", []]);
    assert.equal(await askOnNode(model.url, { HTTP_PROXY, NO_PROXY: "" }), "Hi\n");
    assert.deepEqual([...new Set(tunnels)], [host]);
  } finally {
    await new Promise((resolve) => proxy.close(resolve));
  }
});

nodeTest("on Node, a silence outlasts the timeouts of fetch itself", async () => {
  await using model = await startModelServer(() => delay(2000, "Hi"));
  const impatient = `
    import { Agent, setGlobalDispatcher } from "undici";
    setGlobalDispatcher(new Agent({ headersTimeout: 1, bodyTimeout: 1 }));
    console.log(await fetch("${model.url}/chat/completions", { method: "POST", body: '{"messages":[]}' })
      .catch(({ cause }) => cause.code));`;
  assert.equal(await askOnNode(model.url, {}, impatient), "UND_ERR_HEADERS_TIMEOUT\nHi\n");
});
