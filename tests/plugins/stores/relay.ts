import { Buffer } from "node:buffer";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** PostgreSQL's ErrorResponse. */
function refusal(code: string): Buffer {
  const message = Buffer.from(`E....SFATAL\0C${code}\0Mnot now\0\0`);
  message.writeInt32BE(message.length - 1, 1);
  return message;
}

/** Relays to a database on loopback, and fails as a network or a server does. */
export async function relay(url: string) {
  const address = new URL(url);
  const port = Number(address.port);
  const links = new Set<{ client: Socket; silent: boolean }>();
  const refusals: string[] = [];
  let marker: string | undefined;
  const server = createServer({ allowHalfOpen: true }, (client) => {
    const code = refusals.shift();
    client.on("error", () => {});
    if (code) return void client.once("data", () => client.end(refusal(code)));
    const [upstream, link] = [connect(port, "127.0.0.1"), { client, silent: false }];
    let doomed = false;
    links.add(link);
    client.on("data", (chunk) => {
      if (marker && chunk.includes(marker)) [doomed, marker] = [true, undefined];
      if (!link.silent) upstream.write(chunk);
    });
    upstream.on("data", (chunk) => doomed ? client.destroy() : link.silent || client.write(chunk));
    client.on("end", () => link.silent || client.destroy()).on(
      "close",
      () => (upstream.destroy(), links.delete(link)),
    );
    upstream.on("error", () => {}).on("close", () => link.silent || client.destroy());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  Object.assign(address, { port: (server.address() as AddressInfo).port, search: "sslmode=disable" });
  const cut = () => links.forEach(({ client }) => client.destroy());
  return {
    url: address.href,
    links,
    /** The codes with which the next connections are refused. */
    refusals,
    cut,
    /** Keeps the connections that there are open, and passes nothing on. */
    silence: () => links.forEach((link) => link.silent = true),
    /** Breaks a connection just as the server replies to a statement with some text. */
    loseReplyTo: (text: string) => marker = text,
    hasLostIt: () => marker === undefined,
    [Symbol.asyncDispose]: () => new Promise<void>((resolve) => (cut(), server.close(() => resolve()))),
  };
}
