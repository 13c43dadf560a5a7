import type { Pattern } from "../../core/contracts/pattern.ts";
import { END } from "../../core/team/defaults.ts";
import type { WaitDefinition } from "../../core/team/definition.ts";

export const wait: Pattern<WaitDefinition> = {
  name: "wait",
  description: "A pause, for a time or until a signal comes.",
  schema: (keys) => ({
    for: keys.duration("How long to wait, such as 90s, 15m, 48h or 3d.").optional(),
    signal: keys.name("The name of the signal to wait for.").optional(),
    timeout: keys.duration("Without the signal by then, it fails with wait_timeout.").optional(),
    schema: keys.data("JSON Schema that the signal's payload must fit.").optional(),
    output_key: keys.text("The variable that receives the payload.").optional(),
  }),
  links: () => [],
  bound: () => 0,
  chart: ({ signal, timeout, ...rest }) => ({
    edges: [],
    note: signal === undefined
      ? `for ${rest.for}`
      : `for the signal ${signal}${timeout ? `, at most ${timeout}` : ""}`,
  }),

  check(workflow, checker): void {
    if (workflow.signal !== undefined) {
      if (workflow.for !== undefined) {
        checker.error(["for"], 'A wait for a signal takes "timeout", and not "for".');
      }
      return;
    }
    if (workflow.for === undefined) {
      return checker.error([], 'Add "for" with a duration, or "signal" with a name.');
    }
    const { timeout, schema, outputKey } = workflow;
    for (const [key, value] of Object.entries({ timeout, schema, output_key: outputKey })) {
      if (value !== undefined) checker.error([key], `Only a wait for a signal takes "${key}".`);
    }
  },

  machine: (workflow, build) => ({ initial: "waiting", states: { waiting: build.wait(workflow, END) } }),
};
