import { resolve } from "node:path";
import { env, execPath } from "node:process";
import { createTroupe, type Troupe } from "@troupe/agents";
import { z } from "zod";
import script from "./script.ts";

export const Review = z.object({
  verdict: z.enum(["approve", "request_changes"]),
  findings: z.array(z.object({ file: z.string(), problem: z.string() })),
});

/** A team of one, `reviewer`, that can read what `repository` has changed since `base`. */
export async function createTeam(repository: string, base: string): Promise<Troupe> {
  const troupe = await createTroupe({
    dir: import.meta.dirname,
    plugins: [script],
    defaultModel: env.TROUPE_MODEL || script.model,
    mcpServers: { git: { command: execPath, args: ["git_server.ts", resolve(repository), base] } },
    limits: { maxToolOutput: 4000, tokens: 500_000 },
  });
  troupe.agent({
    name: "reviewer",
    systemPrompt: "Review the change as the code-review skill says. If a diff is cut, ask for less of it.",
    skills: ["skills"],
    tools: ["git"],
    maxIterations: 30,
    outputSchema: Review,
  });
  return troupe;
}
