import type { Pattern, PatternChart } from "../../core/contracts/pattern.ts";
import { END } from "../../core/team/defaults.ts";
import type { WaitDefinition } from "../../core/team/definition.ts";
import { snakeCase } from "../../core/util/wire.ts";

/** The keys that go with each thing to wait for. */
const KEYS: Readonly<Record<string, readonly string[]>> = {
  signal: ["key", "timeout", "schema", "output_key"],
  question: ["choices", "of", "timeout", "schema", "output_key"],
  for: [],
};

export const wait: Pattern<WaitDefinition> = {
  name: "wait",
  description: "A pause, for a time, until a signal comes or until a person answers.",
  schema: (keys) => ({
    for: keys.duration("How long to wait, such as 90s, 15m, 48h or 3d.").optional(),
    signal: keys.name("The name of the signal to wait for.").optional(),
    key: keys.template("What publish finds the wait by, such as {{ vars.order }}.").optional(),
    question: keys.template("A question to ask a person.").optional(),
    choices: keys.texts("Answers to offer.").optional(),
    of: keys.choice(["user", "approver"], "With approver, the run's own user cannot answer. Default: user.")
      .optional(),
    timeout: keys.duration("Without the signal or the answer by then, it fails with wait_timeout.")
      .optional(),
    schema: keys.data("JSON Schema that the signal's payload or the answer must fit.").optional(),
    output_key: keys.text("The variable that receives the payload or the answer.").optional(),
  }),
  links: () => [],
  bound: () => 0,
  chart({ signal, question, timeout, ...rest }): PatternChart {
    const what = question !== undefined
      ? "an answer"
      : signal !== undefined
      ? `the signal ${signal}`
      : rest.for;
    return { edges: [], note: `for ${what}${timeout ? `, at most ${timeout}` : ""}` };
  },

  check(workflow, checker): void {
    const given = Object.entries(workflow).filter(([, value]) => value !== undefined).map(([key]) =>
      snakeCase(key)
    );
    const kind = Object.keys(KEYS).find((key) => given.includes(key));
    if (!kind) return checker.error([], 'Add "for" with a duration, "signal" with a name, or "question".');
    for (const key of given.filter((key) => key !== kind && !KEYS[kind].includes(key))) {
      const takers = Object.keys(KEYS).filter((each) => KEYS[each].includes(key));
      if (key === "for") checker.error([key], `A wait for a ${kind} takes "timeout", and not "for".`);
      else if (key in KEYS) checker.error([key], `A wait is for a ${kind} or a ${key}, and not both.`);
      else if (takers.length) {
        checker.error([key], `Only a wait for a ${takers.join(" or a ")} takes "${key}".`);
      }
    }
  },

  machine: (workflow, build) => ({ initial: "waiting", states: { waiting: build.wait(workflow, END) } }),
};
