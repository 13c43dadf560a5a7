import { ProtocolError, ProtocolErrorCode, Server } from "@modelcontextprotocol/server";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
import { type RunEvent, type StartOptions, type Troupe, TroupeError, VERSION } from "../../mod.ts";
import { ProgressReporter } from "./progress.ts";
import { refusal, toToolResult } from "./result.ts";
import { readArguments, toListedTool } from "./tools.ts";

/** Whom a client's runs are for. No argument of a call can change it. */
export type Subject = Pick<StartOptions, "user" | "labels">;

/** An MCP server with a tool for each agent and workflow. A call is a run, which ends if the call is cancelled. */
export function serverFor(troupe: Troupe, { user, labels }: Subject = {}): Server {
  const server = new Server({ name: "troupe", version: VERSION }, {
    capabilities: { tools: {} },
    // The default validator takes milliseconds to build, and HTTP needs a server for each request.
    jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
  });

  server.setRequestHandler("tools/list", () => ({ tools: troupe.list().map(toListedTool) }));

  server.setRequestHandler(
    "tools/call",
    async ({ params }, { mcpReq: { signal, notify } }) => {
      const profile = troupe.list().find(({ name }) => name === params.name);
      if (!profile) {
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          `There is no agent or workflow "${params.name}".`,
        );
      }
      const progressToken = params._meta?.progressToken;
      const reporter = progressToken === undefined ? undefined : new ProgressReporter((progress, message) => {
        const notice = {
          method: "notifications/progress",
          params: { progressToken, progress, message },
        } as const;
        // A client that has left hears nothing, and its run is cancelled anyway.
        notify(notice).catch(() => {});
      });
      const onEvent = (event: RunEvent): void => reporter?.hear(event);
      try {
        const { message, variables, session_id: session } = readArguments(profile, params.arguments);
        return toToolResult(
          await troupe.run(profile.name, message, { variables, session, user, labels, signal, onEvent })
            .result,
        );
      } catch (error) {
        if (error instanceof TroupeError) {
          return refusal(troupe.redact(error.message));
        }
        throw error;
      } finally {
        reporter?.stop();
      }
    },
  );

  return server;
}
