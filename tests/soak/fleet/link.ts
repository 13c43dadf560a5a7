// A network between one client and a server on loopback, which fails as real ones do.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export type Link = Awaited<ReturnType<typeof linkTo>>;

/** Each new connection goes to the port that `target` then has. */
export async function linkTo(target: () => string) {
  const connections = new Set<{ sockets: Socket[]; isForgotten: boolean }>();
  let delayMs = 0;
  let healed: Promise<void> | undefined;

  const server = createServer({ noDelay: true, allowHalfOpen: true }, async (client) => {
    const connection = { sockets: [client.on("error", () => {})], isForgotten: false };
    connections.add(connection);
    await healed;
    if (client.destroyed) return;
    const upstream = connect({ host: "127.0.0.1", port: Number(new URL(target()).port), noDelay: true });
    connection.sockets.push(upstream.on("error", () => {}));

    /** Bytes, and then the end of them, arrive in the order that they were sent. */
    function carry(from: Socket, to: Socket) {
      let last = Promise.resolve();
      const send = (arrive: () => void) => {
        const delay = delayMs && sleep(delayMs);
        last = last.then(() => delay).then(() => healed).then(() =>
          void (connection.isForgotten || arrive())
        );
      };
      from.on("data", (bytes) => send(() => to.write(bytes)));
      from.on("end", () => from.destroy()).on(
        "close",
        () => send(() => (to.end(), connections.delete(connection))),
      );
    }
    carry(client, upstream);
    carry(upstream, client);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;

  /** Closes every connection, and loses what was on its way. */
  function drop() {
    for (const { sockets } of connections) sockets.forEach((socket) => socket.destroy());
    connections.clear();
  }

  return {
    url: Object.assign(new URL(target()), { port, search: "sslmode=disable" }).href,
    drop,
    delay: (ms: number) => void (delayMs = ms),
    /**
     * Lets nothing through, not even a close, until the returned function is called. What was sent meanwhile then
     * arrives. With `forget`, the connections that were open stay silent for good, as behind a restarted firewall.
     */
    blackhole({ forget = false } = {}) {
      const { promise, resolve } = Promise.withResolvers<void>();
      healed = promise;
      for (const connection of connections) connection.isForgotten ||= forget;
      return () => resolve(healed = undefined);
    },
    [Symbol.asyncDispose]: () => new Promise<void>((resolve) => (drop(), server.close(() => resolve()))),
  };
}
