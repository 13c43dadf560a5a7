import type { Result } from "@modelcontextprotocol/client";
import { OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { TOOLSET_SEPARATOR } from "../../core/team/steps.ts";
import type { Connection } from "./connection.ts";
import { contentOf } from "./content.ts";
import { withInput } from "./input.ts";
import type { Server } from "./server.ts";
import type { Supervisor } from "./supervisor.ts";

const RESOURCES = "resources/list";
const TEMPLATES = "resources/templates/list";
const LOOK_MS = 3_000;
/** What a model is given for a server's empty cursor, as models write "" for an argument that they leave out. */
const EMPTY_CURSOR = "(next)";

/** Many servers declare resources and have none, and their agents should not pay for two idle tools. */
export async function hasResources(connection: Connection): Promise<boolean> {
  if (!connection.capabilities.resources) return false;
  const signal = AbortSignal.timeout(LOOK_MS);
  const found = await Promise.all(
    [RESOURCES, TEMPLATES].map((method) =>
      connection.request(method, {}, { signal }).then(
        (page) => entriesOf(page).length > 0 || Boolean(page.nextCursor),
        // A list that is slow is probably long.
        (error) => error instanceof OutcomeUnknownError,
      )
    ),
  );
  return found.includes(true);
}

/** The tools with which an agent lists and reads a server's resources. */
export function resourceTools(server: Server, supervisor: Supervisor): Tool[] {
  const prefix = server.name + TOOLSET_SEPARATOR;
  const shared = { readOnly: true, idempotent: true, timeoutMs: server.settings.timeoutMs };
  const list: Tool<{ cursor?: string; templates?: boolean }> = {
    ...shared,
    name: `${prefix}list_resources`,
    description: `Lists the documents and data that ${server.name} has, a page at a time.`,
    parameters: {
      type: "object",
      properties: {
        templates: { type: "boolean", description: "List the URI templates, which reach more resources." },
        cursor: { type: "string", description: "The next_cursor of the page before." },
      },
    },
    async run({ cursor, templates }, { signal }) {
      const params = cursor ? { cursor: cursor === EMPTY_CURSOR ? "" : cursor } : {};
      const page = await supervisor.request(templates ? TEMPLATES : RESOURCES, params, { signal });
      // Older servers end their list with an empty cursor, and give it again if they are sent it.
      const next = page.nextCursor === "" && cursor !== EMPTY_CURSOR ? EMPTY_CURSOR : page.nextCursor;
      return { resources: entriesOf(page), ...next ? { next_cursor: next } : {} };
    },
  };
  const read: Tool<{ uri: string }> = {
    ...shared,
    name: `${prefix}read_resource`,
    description: `Reads a resource of ${server.name}.`,
    parameters: {
      type: "object",
      properties: {
        uri: { type: "string", description: "A listed or linked URI, or a template filled in." },
      },
      required: ["uri"],
    },
    async run({ uri }, context) {
      const { signal } = context;
      const { contents } = await withInput(
        server,
        context,
        (input) => supervisor.request("resources/read", { uri, ...input }, { signal }),
      );
      return contentOf({
        content: [contents ?? []].flat().map((resource) => ({ type: "resource", resource })),
      });
    },
  };
  return [list, read];
}

/** Icons and other extras mean nothing to a model. */
function entriesOf({ resources, resourceTemplates }: Result): object[] {
  return [resources ?? resourceTemplates ?? []].flat().map((entry) => {
    const { uri, uriTemplate, name, description, mimeType } = Object(entry);
    return { uri: uri ?? uriTemplate, name, description, mime_type: mimeType };
  });
}
