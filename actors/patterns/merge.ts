import type { TroupeError } from "../../core/data/errors.ts";
import type { StopReason } from "../../core/data/result.ts";
import type { State } from "../../core/data/state.ts";
import type { Json } from "../../core/util/json.ts";

/** What several concurrent steps answered, as one answer. */
export function combine(answers: readonly (readonly [string, State])[]): { content: string; output: Json } {
  const given = answers.filter(([, { content }]) => content);
  const structured = given.some(([, { output }]) => output !== null);
  return {
    content: given.map(([name, { content }]) => `## ${name}\n\n${content}`).join("\n\n"),
    output: structured
      ? Object.fromEntries(given.map(([name, state]) => [name, state.output ?? state.content]))
      : null,
  };
}

/** How several concurrent steps ended, as one ending: the first real failure, or the first answer that is not whole. */
export function endingOf(states: readonly State[]): Pick<State, "status" | "error" | "stopReason"> {
  const failures = states.filter(({ error }) => error);
  const { status = "running", error = null as TroupeError | null } =
    failures.find((state) => state.status === "failed") ?? failures[0] ?? {};
  const stopReason: StopReason = states.find((state) => state.stopReason !== "end_turn")?.stopReason ??
    "end_turn";
  return { status, error, stopReason };
}
