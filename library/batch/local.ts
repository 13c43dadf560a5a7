import type { RunEvent } from "../../core/data/events.ts";
import { resume } from "../commands/resume.ts";
import { start } from "../commands/start.ts";
import { direct } from "../commands/submit.ts";
import type { ItemExecutor, Job } from "./job.ts";

/** Runs the items in this process, where each model call reserves its part of the budget. */
export function localExecutor({ runner, step, options, budget, signal }: Job): ItemExecutor {
  return ({ runId, record, limits, message, variables, onCost }) => {
    const onEvent = (event: RunEvent): void => {
      if (event.type === "model.completed") onCost(event.costUsd);
    };
    const carried = { step, model: options.model, limits, budget, signal, onEvent };
    return direct(
      runner,
      runId,
      carried,
      (sender) =>
        record
          ? resume(runner, runId, sender, true)
          : start(runner, runId, step, { ...options, message, variables, budget }, sender.client),
    ).result;
  };
}
