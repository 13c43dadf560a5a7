import type { JsonObject, Profile } from "../../../mod.ts";
import { embedded, hasRequired } from "../../json_schema.ts";
import type { Document } from "./routes.ts";

type Paths = NonNullable<Document["paths"]>;

const SCHEMAS = "#/components/schemas";

/** Adds what is this team's own: its names as examples, and what its runnables take and give. */
export function withTeam(routes: Document, team: readonly Profile[]): Document {
  const document = structuredClone(routes);
  // A first try should work, so a runnable that needs no variables makes the best example.
  const examples = team.toSorted((a, b) => Number(needsVariables(a)) - Number(needsVariables(b)));
  nameInPaths(document.paths!, examples);
  if (examples.length) nameInBodies(document, examples[0].name);
  for (const profile of team) if (profile.inputSchema || profile.outputSchema) addOwnRoute(document, profile);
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
  { type, name, inputSchema, outputSchema }: Profile,
): void {
  const [template, kind] = type === "agent"
    ? ["/agents/{name}/execute", "Agent"]
    : ["/workflows/{name}/run", "Workflow"];
  const schemas = components!.schemas! as Record<string, JsonObject>;

  function added(prefix: string, schema: JsonObject): JsonObject {
    const id = `${prefix}.${name.replace(/[^\w-]/g, (character) => `.${character.charCodeAt(0)}.`)}`;
    schemas[id] = embedded(schema, `${SCHEMAS}/${id}`);
    return { $ref: `${SCHEMAS}/${id}` };
  }

  const operation = structuredClone(paths![template].post!);
  operation.operationId += `_${name}`;
  operation.summary = `Run ${name}, and wait for its result`;
  operation.parameters = operation.parameters?.filter((each) => "in" in each && each.in !== "path");
  if (inputSchema) {
    const variables = added("Variables", inputSchema);
    const content = contentWith(schemas[`${kind}Request`], { variables }, hasRequired(inputSchema));
    operation.requestBody = { required: true, content };
  }
  if (outputSchema) {
    // A run that waits has no output yet.
    const output = { anyOf: [added("Output", outputSchema), { type: "null" }] };
    const content = contentWith(schemas[`${kind}Result`], { output }, true);
    operation.responses![200] = { ...operation.responses![200], content };
  }
  paths![template.replace("{name}", () => encodeURIComponent(name))] = { post: operation };
}

/** A body in JSON that fits a general schema, but for some fields of its own. */
function contentWith(
  general: JsonObject,
  own: JsonObject,
  isRequired: boolean,
): Record<string, { schema: JsonObject }> {
  const { properties, required = [], example: _, ...rest } = general;
  const schema = {
    ...rest,
    properties: { ...properties as JsonObject, ...own },
    required: [...new Set([...required as string[], ...isRequired ? Object.keys(own) : []])],
  };
  return { "application/json": { schema } };
}
