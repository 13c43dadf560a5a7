import { connect, createServer, type Socket } from "node:net";

/** Gives the number of a reply's bytes to let through before its connection is cut, or nothing to let it be. */
export type Fault = (request: string) => number | "unsent" | undefined;

/** A proxy on loopback that cuts connections. `requests` has the first line of each request that it has seen. */
export async function flakyProxy(url: string, fault: Fault = () => undefined) {
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(proxy.target).port), "127.0.0.1");
    let left = Infinity;
    for (const [socket, other] of [[client, upstream], [upstream, client]]) {
      sockets.add(socket);
      socket.on("error", () => {}).on("close", () => (sockets.delete(socket), other.destroy()));
    }
    client.on("data", (bytes) => {
      const [line] = bytes.toString().match(/^(GET|POST|DELETE) \S+/) ?? [];
      const cut = line && (proxy.requests.push(line), proxy.fault(line));
      if (cut === "unsent") return void client.destroy();
      if (line) left = (cut as number) ?? Infinity;
      upstream.write(bytes);
    });
    upstream.on("data", (bytes) => {
      if (left >= bytes.length) client.write(bytes);
      else if (left >= 0) client.end(bytes.subarray(0, left));
      left -= bytes.length;
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const proxy = {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    target: url,
    requests: [] as string[],
    fault,
    cutAll: () => sockets.forEach((socket) => socket.destroy()),
    [Symbol.asyncDispose]: () =>
      new Promise<void>((resolve) => (proxy.cutAll(), server.close(() => resolve()))),
  };
  return proxy;
}
