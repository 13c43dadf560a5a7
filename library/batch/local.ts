import type { RunEvent } from "../../core/data/events.ts";
import { resume } from "../runs/resume.ts";
import type { ItemExecutor, Job } from "./job.ts";

/** Runs the items in this process, where each model call reserves its part of the budget. */
export function localExecutor({ runner, step, options, budget, signal }: Job): ItemExecutor {
  return ({ runId, record, limits, message, variables, onCost }) => {
    const onEvent = (event: RunEvent): void => {
      if (event.type === "model.completed") onCost(event.costUsd);
    };
    return runner.open(
      runId,
      { signal, onEvent },
      (client) =>
        record
          ? resume(runner, runId, { step, model: options.model, limits, budget, patient: true }, client)
          : runner.start(runId, step, { ...options, message, variables, budget }, client),
    ).result;
  };
}
