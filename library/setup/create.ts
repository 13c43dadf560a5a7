import { findErrors } from "../../actors/analysis/errors.ts";
import type { CheckReport } from "../../actors/analysis/mod.ts";
import type { Untyped } from "../../core/contracts/tool.ts";
import { ConfigurationError, formatProblem, type Problem } from "../../core/data/errors.ts";
import type { TroupeOptions } from "../api/options.ts";
import type { Troupe } from "../api/troupe.ts";
import { assemble } from "./assemble.ts";
import { IS_BUNDLED_SOURCE } from "./bundled_source.ts";
import { setUp } from "./setup.ts";

const NO_THREADS =
  "This bundle was made from Troupe's source, so it cannot read PDF or Word files, nor keep " +
  "PostgreSQL leases while a step blocks. Run `npm pack` in the clone, and bundle that package instead.";

/**
 * Loads a team. A wrong config is one `ConfigurationError` that lists every mistake.
 *
 * @example
 * ```ts
 * import { createTroupe } from "@troupe/agents";
 *
 * await using troupe = await createTroupe({ config: "agents.yaml" });
 * console.log(await troupe.run("assistant", "What is 6 * 7?").text());
 * ```
 */
export async function createTroupe<Deps = Untyped>(options: TroupeOptions<Deps> = {}): Promise<Troupe<Deps>> {
  const setup = await setUp(options);
  const { settings } = setup;
  // A policy given in code may be about what code has yet to declare, so it is checked with each run instead.
  // What a schedule runs is likewise looked up when it fires.
  const isDue = ({ path: [section, index, key] }: Problem): boolean => {
    if (section === "policies") return Number(index) < settings.configPolicies;
    return section !== "schedules" || key !== "run" || Number(index) < settings.configSchedules;
  };
  const problems = [...setup.problems, ...(await findErrors(setup.team)).filter(isDue)];
  if (problems.length) {
    await setup.dispose();
    throw new ConfigurationError(setup.locate(problems));
  }
  for (const warning of settings.warnings) setup.team.warn(formatProblem(warning));
  if (IS_BUNDLED_SOURCE) setup.team.warn(NO_THREADS);
  return assemble(setup, options);
}

/** Checks a config as `troupe.check()` does, and reports a config that would not load instead of throwing. */
export async function checkConfig(options: TroupeOptions): Promise<CheckReport> {
  try {
    const setup = await setUp({ ...options, store: "memory" });
    return await setup.check().finally(setup.dispose);
  } catch (error) {
    if (error instanceof ConfigurationError) {
      return { errors: [...error.problems], warnings: [], bounds: {}, flows: [] };
    }
    throw error;
  }
}
