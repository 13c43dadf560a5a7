import type { Tool } from "../../../core/contracts/tool.ts";
import { joinMarks, type Marks, NO_MARKS } from "../../../core/data/marks.ts";
import { childResults, startChild, WaitRequired } from "../../../core/engine/children.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import { stepKeyOf } from "../../../core/journal/keys.ts";
import type { Definition } from "../../../core/team/definition.ts";
import { START_PREFIX } from "../../../core/team/steps.ts";
import type { JsonObject } from "../../../core/util/json.ts";
import { sleep } from "../../../core/util/time.ts";

export function startTool(
  definition: Definition,
  scope: Scope,
  parameters: JsonObject,
): Tool<{ query: string }> {
  const { name, description = "" } = definition;
  return {
    name: START_PREFIX + name,
    description: `Start ${name} in the background, and get the id of its run at once. ${description}`.trim(),
    parameters,
    idempotent: true,
    private: false,
    async run({ query }, { idempotencyKey: id, variables, marks }): Promise<{ run_id: string }> {
      await startChild(scope, id, { definition }, { message: query, variables, marks });
      return { run_id: id };
    },
  };
}

export function waitTool(scope: Scope): Tool<{ ids?: string[] }> {
  return {
    name: "wait_for_runs",
    description: "Wait until runs that you have started have ended, and get their answers.",
    parameters: {
      type: "object",
      properties: { ids: { type: "array", items: { type: "string" }, description: "Default: all of them" } },
    },
    readOnly: true,
    private: false,
    async run({ ids }): Promise<unknown> {
      // The same reply may have started one.
      const { journal, dispatcher } = scope.run;
      const isStarting = (key: string): boolean =>
        key !== scope.key && journal.projection.actions.at(key)?.name !== "wait_for_runs" &&
        ["performing", "recording"].includes(dispatcher.open.get(key)?.stage ?? "");
      while (scope.inherited.beside.some((key) => stepKeyOf(key) === scope.step.key && isStarting(key))) {
        await sleep(10);
      }
      const own = [...journal.projection.children].filter(([, key]) => stepKeyOf(key) === scope.step.key).map(
        ([id]) => id,
      );
      const stray = ids?.find((id) => !own.includes(id));
      if (stray !== undefined) {
        throw new Error(`You have started no run "${stray}". Yours are: ${own.join(", ") || "none"}.`);
      }
      const results = await childResults(scope, ids?.length ? ids : own);
      if (!Array.isArray(results)) throw new WaitRequired(results);
      scope.mark(results.map(({ marks }) => marks).reduce<Marks>(joinMarks, NO_MARKS));
      return results.map(({ runId, status, output, content, error }) => (
        { run_id: runId, status, ...error ? { error: error.message } : { answer: output ?? content } }
      ));
    },
  };
}
