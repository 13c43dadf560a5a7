import { ProtocolError, ProtocolErrorCode, Server } from "@modelcontextprotocol/server";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
import { type Profile, type RunEvent, type Troupe, TroupeError, VERSION } from "../../mod.ts";
import { FAULT, messageOf } from "../errors.ts";
import { exposedTo, whyHidden } from "../view/exposed.ts";
import { refusalFor, viewOf } from "../view/mod.ts";
import { ProgressReporter } from "./progress.ts";
import { refusal, toToolResult } from "./result.ts";
import type { McpSubject } from "./subject.ts";
import { readArguments, toListedTool } from "./tools.ts";

/** An MCP server with a tool for each agent and workflow. A call is a run, which ends if the call is cancelled. */
export function serverFor(troupe: Troupe, subject: McpSubject = {}): Server {
  const { user, labels, onError = console.error } = subject;
  const { audience = user === undefined && labels === undefined ? "operator" : "user" } = subject;
  const team = async (): Promise<Profile[]> =>
    audience === "operator" ? troupe.list() : await exposedTo(troupe, labels ?? {});
  const server = new Server({ name: "troupe", version: VERSION }, {
    capabilities: { tools: {} },
    // The default validator takes milliseconds to build, and HTTP needs a server for each request.
    jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
  });

  server.setRequestHandler("tools/list", async () => ({ tools: (await team()).map(toListedTool) }));

  server.setRequestHandler(
    "tools/call",
    async ({ params }, { mcpReq: { signal, notify } }) => {
      const profile = (await team()).find(({ name }) => name === params.name);
      if (!profile) {
        const why = whyHidden(troupe, params.name);
        if (why) onError(why);
        throw new ProtocolError(
          ProtocolErrorCode.InvalidParams,
          `There is no agent or workflow "${params.name}".`,
        );
      }
      const given = readArguments(profile, params.arguments);
      if (typeof given === "string") return refusal(given);
      const { message, variables, session_id: session } = given;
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
        const run = troupe.run(profile.name, message, { variables, session, user, labels, signal, onEvent });
        return toToolResult(viewOf(troupe, audience).result(await run.result));
      } catch (error) {
        const told = error instanceof TroupeError ? refusalFor(audience, error).message : FAULT;
        if (told !== messageOf(error)) onError(troupe.redact(messageOf(error)));
        return refusal(troupe.redact(told));
      } finally {
        reporter?.stop();
      }
    },
  );

  return server;
}
