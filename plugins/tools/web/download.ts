import { Buffer } from "node:buffer";
import { lookup } from "node:dns/promises";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { pipeline, type Readable } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { bareHost, checkedAddresses, type Resolver } from "./guard.ts";

const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface DownloadOptions {
  readonly allowHosts: readonly string[];
  /** Counted after decompression. */
  readonly maxBytes: number;
  readonly signal: AbortSignal;
  /** Default: the system's. */
  readonly resolve?: Resolver;
}

export interface Download {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly contentType: string;
  readonly bytes: Uint8Array;
  /** Whether the body goes on past `bytes`. */
  readonly cut: boolean;
}

/** A GET that checks the address of every hop. `fetch` would look the name up again after the check. */
export async function download(url: URL, options: DownloadOptions): Promise<Download> {
  const { allowHosts, maxBytes, signal, resolve = systemResolver } = options;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await getFromAny(await checkedAddresses(url, allowHosts, resolve), url, signal);
    const { statusCode: status = 0, headers: { location, "content-type": contentType = "" } } = response;
    try {
      if (!location || !REDIRECTS.includes(status)) {
        return { url, status, contentType, ...await readBody(decompressed(response), maxBytes) };
      }
      url = new URL(location, url);
    } finally {
      response.destroy();
    }
  }
  throw new Error(`it redirects more than ${MOST_REDIRECTS} times`);
}

async function systemResolver(host: string): Promise<string[]> {
  const found = await lookup(host, { all: true }).catch((cause) => {
    throw new Error(`the host ${host} was not found`, { cause });
  });
  // IPv4 first, as a broken IPv6 route hangs more often than it refuses.
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
}

async function getFromAny(
  addresses: readonly string[],
  url: URL,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  let failure: unknown;
  for (const address of addresses) {
    signal.throwIfAborted();
    try {
      return await get(address, url, signal);
    } catch (error) {
      failure ??= error;
    }
  }
  throw failure ?? new Error(`the host ${url.hostname} has no address`);
}

/** Connects to `address` itself. The name only goes in the Host header, and to TLS for the certificate. */
function get(address: string, url: URL, signal: AbortSignal): Promise<IncomingMessage> {
  const secure = url.protocol === "https:";
  const options: https.RequestOptions = {
    host: address,
    port: url.port || (secure ? 443 : 80),
    path: url.pathname + url.search,
    servername: isIP(bareHost(url)) ? undefined : url.hostname,
    headers: {
      host: url.host,
      "user-agent": "troupe",
      accept: "text/html, */*;q=0.8",
      "accept-encoding": "gzip, br",
    },
    agent: false,
    signal,
  };
  return new Promise((resolve, reject) => (secure ? https : http).get(options, resolve).on("error", reject));
}

function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers["content-encoding"]?.toLowerCase() ?? "";
  if (!["gzip", "deflate", "br"].includes(encoding)) return response;
  // A failure reaches whoever reads the last stream.
  return pipeline(response, encoding === "br" ? createBrotliDecompress() : createUnzip(), () => {});
}

async function readBody(body: Readable, maxBytes: number): Promise<Pick<Download, "bytes" | "cut">> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { bytes: Buffer.concat(chunks).subarray(0, maxBytes), cut: size > maxBytes };
}
