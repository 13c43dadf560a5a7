import type { AgentDefinition } from "../../core/team/definition.ts";
import { snakeCase } from "../../core/util/wire.ts";
import type { Inspector } from "./inspector.ts";
import type { Path } from "./links.ts";

/** The keys that are about an agent's place in this team, and not about how it works. */
const OURS_TO_SET: readonly string[] = [
  "type",
  "name",
  "a2a",
  "description",
  "role",
  "expose",
  "untrustedInput",
  "approvalTimeout",
  "inputSchema",
  "outputSchema",
  "outputKey",
];

export function inspectRemote(inspector: Inspector, agent: AgentDefinition, at: Path): void {
  const { url, headers } = Object(agent.a2a);
  const address = URL.parse(url);
  if (!address || !/^https?:$/.test(address.protocol) || address.username || address.password) {
    inspector.report(
      [...at, "a2a", "url"],
      "Expected an address that starts with http:// or https://, with no login in it.",
    );
  }
  if (Object.values(headers ?? {}).some((value) => typeof value !== "string" || /[^ -~]/.test(value))) {
    inspector.report([...at, "a2a", "headers"], "Expected each value to be one line of ASCII text.");
  }
  for (const [key, value] of Object.entries(agent)) {
    if (value === undefined || OURS_TO_SET.includes(key)) continue;
    inspector.report(
      [...at, snakeCase(key)],
      "An agent that has a2a lives elsewhere, so this would do nothing.",
    );
  }
}
