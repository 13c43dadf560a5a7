import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { declareTools } from "./declarations.ts";

const DESCRIPTION = "Run JavaScript that calls your other tools, as `await tools.NAME(args)`. " +
  "The code is the body of an async function, and you see only what it returns or logs with console.log. " +
  "Use it for many calls, or to pick from large results. A call gives its JSON value or else its text, " +
  "and throws if it fails or is denied. There is no TypeScript, import, fetch, timer or file access.";

/** Lets a model write a script that calls its other tools. QuickJS loads when the first script runs. */
export function runCode(host: PluginHost): Tool<{ code: string }> {
  return {
    name: "run_code",
    description: DESCRIPTION,
    parameters: {
      type: "object",
      properties: { code: { type: "string", description: "Such as: return await tools.NAME({})" } },
      required: ["code"],
    },
    callsTools: true,
    private: false,
    describeWith: (tools) => `${DESCRIPTION}\n\n${declareTools(tools.filter(({ hosted }) => !hosted))}`,
    run: async ({ code }, context) => (await import("./script.ts")).runScript(code, context, host),
  };
}
