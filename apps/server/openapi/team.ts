import type { JsonObject, Profile } from "../../../mod.ts";
import { embedded, hasRequired } from "../../json_schema.ts";
import type { Document } from "./routes.ts";

type Paths = NonNullable<Document["paths"]>;

const SCHEMAS = "#/components/schemas";

/** Adds what is this team's own: its names as examples, and the variables that its runnables take. */
export function withTeam(routes: Document, team: readonly Profile[]): Document {
  const document = structuredClone(routes);
  // A first try should work, so a runnable that needs no variables makes the best example.
  const examples = team.toSorted((a, b) => Number(needsVariables(a)) - Number(needsVariables(b)));
  nameInPaths(document.paths!, examples);
  if (examples.length) nameInBodies(document, examples[0].name);
  for (const profile of team) if (profile.inputSchema) addOwnRoute(document, profile, profile.inputSchema);
  return document;
}

function needsVariables({ inputSchema = {} }: Profile): boolean {
  return hasRequired(inputSchema);
}

function nameInPaths(paths: Paths, examples: readonly Profile[]): void {
  for (const [path, { get, post }] of Object.entries(paths)) {
    const name = examples.find((profile) => fits(path, profile))?.name;
    for (const parameter of [get, post].flatMap((operation) => operation?.parameters ?? [])) {
      if (name && "in" in parameter && parameter.name === "name") parameter.example = name;
    }
  }
}

/** Whether a path's `{name}` can be this runnable. After `/signals` it is a signal's. */
function fits(path: string, { type }: Profile): boolean {
  return !path.includes("/signals/") && !path.startsWith(type === "agent" ? "/workflows/" : "/agents/");
}

function nameInBodies({ components }: Document, name: string): void {
  for (const schema of Object.values(components!.schemas!)) {
    const example = "example" in schema ? schema.example : {};
    for (const key of ["name", "model"]) if (key in example) example[key] = name;
  }
}

/** OpenAPI prefers a concrete path to one with a parameter, so this one describes the runnable alone. */
function addOwnRoute(
  { paths, components }: Document,
  { type, name }: Profile,
  inputSchema: JsonObject,
): void {
  const [template, request] = type === "agent"
    ? ["/agents/{name}/execute", "AgentRequest"]
    : ["/workflows/{name}/run", "WorkflowRequest"];
  const schemas = components!.schemas! as Record<string, JsonObject>;
  const id = `Variables.${name.replace(/[^\w-]/g, (character) => `.${character.charCodeAt(0)}.`)}`;
  const { properties, required = [], example: _, ...general } = schemas[request];
  const schema = {
    ...general,
    properties: { ...properties as JsonObject, variables: { $ref: `${SCHEMAS}/${id}` } },
    required: [...required as string[], ...hasRequired(inputSchema) ? ["variables"] : []],
  };
  const { operationId, ...operation } = paths![template].post!;
  schemas[id] = embedded(inputSchema, `${SCHEMAS}/${id}`);
  paths![template.replace("{name}", () => encodeURIComponent(name))] = {
    post: {
      ...operation,
      operationId: `${operationId}_${name}`,
      summary: `Run ${name}, and wait for its result`,
      parameters: [],
      requestBody: { required: true, content: { "application/json": { schema } } },
    },
  };
}
