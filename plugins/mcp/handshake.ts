import {
  Client,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  type Transport,
} from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import type { McpServerSettings } from "../../core/contracts/mcp.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";
import { VERSION } from "../../core/util/version.ts";
import { statusOf } from "./failures.ts";
import { patienceOf, type Server } from "./server.ts";

/** One way to reach a server. */
export type Route = Required<Pick<McpServerSettings, "transport" | "protocol">>;

const MODES = { auto: "auto", legacy: "legacy", modern: { pin: "2026-07-28" } } as const;
const NOT_STREAMABLE = [400, 404, 405];

export function firstRoute({ settings }: Server): Route {
  const { url, transport = url ? "http" : "stdio", protocol = "auto" } = settings;
  return { transport, protocol: transport === "sse" ? "legacy" : protocol };
}

/** What is left to try where `route` failed with `error`. */
export function nextRoute({ settings }: Server, route: Route, error: unknown): Route | undefined {
  const status = statusOf(error);
  if (route.transport === "http" && !settings.transport && NOT_STREAMABLE.includes(status)) {
    return { transport: "sse", protocol: "legacy" };
  }
  if (route.protocol !== "auto" || status === 401) return undefined;
  // A modern server that was slow to start was taken for a legacy one, and has refused that handshake.
  if (error instanceof ProtocolError && error.code === ProtocolErrorCode.UnsupportedProtocolVersion) {
    return { ...route, protocol: "modern" };
  }
  // Some legacy servers exit, or answer 500, when the first request is not `initialize`.
  return error instanceof SdkError ? { ...route, protocol: "legacy" } : undefined;
}

/** With `auto`, it asks for the modern revision, and goes on to the legacy handshake in the same process. */
export async function handshake(server: Server, { protocol }: Route, transport: Transport): Promise<Client> {
  const client = new Client({ name: "troupe", version: VERSION }, {
    jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
    // A legacy server may ignore the question, and silence is also what a slow start looks like.
    versionNegotiation: {
      mode: MODES[protocol],
      probe: protocol === "auto" ? { timeoutMs: patienceOf(server) / 3 } : {},
    },
  });
  await client.connect(transport, { timeout: LONGEST_DELAY_MS });
  return client;
}
