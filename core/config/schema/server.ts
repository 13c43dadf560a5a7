import { z } from "zod";
import { RANGES } from "../ranges.ts";
import { flag, number, text, textMap, texts, traits, url } from "./values.ts";

const oauth = z.object({
  client_id: text("Default: troupe mcp login registers a client."),
  client_secret: text("That client's secret."),
  grant: z.enum(["client_credentials", "authorization_code"])
    .describe("Default: client_credentials where there is a secret, and otherwise a login."),
  scope: text("Scopes to ask for, with spaces between."),
  issuer: url("The only authorization server that may get the client's id and secret. A secret needs it."),
  callback_port: number({ min: 1, max: 65_535 }, "The port in a login's redirect address."),
}).partial();

const keys = z.object({
  command: text("The program of a stdio server."),
  args: texts("Its arguments."),
  env: textMap("Its environment, on top of a minimal one."),
  cwd: text("Its working directory. Default: the config's folder."),
  url: url("The address of a remote server."),
  transport: z.enum(["stdio", "local", "http", "streamable-http", "sse"])
    .describe("Default: stdio for a command. For a url, Streamable HTTP and then SSE."),
  headers: textMap("Sent with each request."),
  oauth: oauth.describe("How Troupe gets tokens for a remote server."),
  protocol: z.enum(["auto", "legacy", "modern"])
    .describe(
      "modern is revision 2026-07-28, and legacy any before it. Default: auto, which asks the server.",
    ),
  timeout_ms: number(RANGES.milliseconds, "Replaces limits.tool_timeout_ms for its tools."),
  optional: flag("Where it cannot be reached, agents go on without its tools. Default: their runs fail."),
  disabled: flag("Leaves the server out."),
}).partial();

export const server = keys.extend({ type: keys.shape.transport.describe("Another name for transport.") })
  .register(traits, { unset: "warning" });

export const servers = z.record(z.string(), server);

export type ServerEntries = z.infer<typeof servers>;
