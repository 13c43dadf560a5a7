import type { Tool as ListedTool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { ConfigurationError, type Profile } from "../../mod.ts";
import { RESULT_SCHEMA } from "./result.ts";

export interface Arguments {
  readonly message?: string;
  readonly variables?: Record<string, unknown>;
  readonly session_id?: string;
}

const FOR_AGENT = z.strictObject({
  message: z.string().describe("The whole task or question."),
  variables: z.looseObject({}).optional().describe("Values that its prompts and conditions read."),
  session_id: z.string().optional().describe("Calls with the same id continue one conversation."),
});
/** A workflow may need only its variables. */
const FOR_WORKFLOW = FOR_AGENT.partial();

export function toListedTool(profile: Profile): ListedTool {
  const { name, type, description } = profile;
  return {
    name,
    description: description ||
      (type === "agent" ? `Ask the agent ${name}.` : `Run the workflow ${name}.`),
    inputSchema: z.toJSONSchema(schemaOf(profile), { io: "input" }) as ListedTool["inputSchema"],
    outputSchema: RESULT_SCHEMA,
  };
}

export function readArguments(profile: Profile, given: Record<string, unknown> = {}): Arguments {
  // Models write null for what they mean to leave out.
  const meant = Object.entries(given).filter(([, value]) => value !== null);
  const { data, error } = schemaOf(profile).safeParse(Object.fromEntries(meant));
  if (!error) return data;
  throw new ConfigurationError(
    error.issues.map(({ path, message }) => ({ path: path.map(String), message })),
  );
}

function schemaOf({ type }: Profile): z.ZodType<Arguments> {
  return type === "agent" ? FOR_AGENT : FOR_WORKFLOW;
}
