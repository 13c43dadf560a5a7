import type { Tool as ListedTool } from "@modelcontextprotocol/server";
import { z } from "zod";
import { formatProblem, type Profile } from "../../mod.ts";
import { embedded, hasRequired } from "../json_schema.ts";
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
    inputSchema: inputSchemaOf(profile),
    outputSchema: RESULT_SCHEMA,
  };
}

/** The arguments, or what is wrong with them. */
export function readArguments(profile: Profile, given: Record<string, unknown> = {}): Arguments | string {
  // Models write null for what they mean to leave out.
  const meant = Object.entries(given).filter(([, value]) => value !== null);
  const { data, error } = schemaOf(profile).safeParse(Object.fromEntries(meant));
  if (!error) return data;
  return error.issues.map(({ path, message }) => formatProblem({ path: path.map(String), message })).join(
    "\n",
  );
}

/** The run itself checks the variables, so their schema is only shown here. */
function inputSchemaOf(profile: Profile): ListedTool["inputSchema"] {
  const schema = z.toJSONSchema(schemaOf(profile), { io: "input" }) as ListedTool["inputSchema"];
  if (!profile.inputSchema) return schema;
  const variables = embedded(profile.inputSchema, "#/properties/variables");
  return {
    ...schema,
    properties: { ...schema.properties, variables } as ListedTool["inputSchema"]["properties"],
    required: [...schema.required ?? [], ...hasRequired(variables) ? ["variables"] : []],
  };
}

function schemaOf({ type }: Profile): z.ZodType<Arguments> {
  return type === "agent" ? FOR_AGENT : FOR_WORKFLOW;
}
