import { z } from "zod";
import { RANGES } from "../ranges.ts";
import { flag, number, text, textMap, texts, traits, url } from "./values.ts";

const server = z.object({
  command: text("The program of a stdio server."),
  args: texts("Its arguments."),
  env: textMap("Its environment, on top of a minimal one."),
  cwd: text("Its working directory. Default: the config's folder."),
  url: url("The address of a remote server."),
  transport: z.enum(["stdio", "local", "http", "streamable-http", "sse"])
    .describe("Default: stdio for a command. For a url, Streamable HTTP and then SSE."),
  headers: textMap("Sent with each request."),
  timeout_ms: number(RANGES.milliseconds, "Replaces limits.tool_timeout_ms for its tools."),
  disabled: flag("Leaves the server out."),
}).partial();

export const servers = z.record(
  z.string(),
  server.extend({ type: server.shape.transport.describe("Another name for transport.") })
    .register(traits, { unset: "warning" }),
);

export type ServerEntries = z.infer<typeof servers>;
