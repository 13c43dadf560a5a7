// The policies `after` and `at_most`, which go by all the calls of a run.
import type { Recorded } from "../../core/engine/entries.ts";
import type { RunContext, Scope } from "../../core/engine/scope.ts";
import { type CallPolicy, isCallPolicy } from "../../core/team/rules.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../../core/team/steps.ts";
import { cached } from "../../core/util/cached.ts";
import { overlaps } from "../analysis/policies.ts";

/** A run's calls so far, from its journal. */
class CallCount {
  /** The tools of the calls that are done, in doubt or about to start, by key. */
  readonly counted: Map<string, string> = new Map();
  readonly succeeded: Set<string> = new Set();
  readonly #doubted = new Set<string>();
  readonly #entries: readonly Recorded[];
  #read = 0;

  constructor({ journal }: RunContext) {
    this.#entries = journal.entries as Recorded[];
  }

  catchUp(): this {
    while (this.#read < this.#entries.length) this.#add(this.#entries[this.#read++]);
    return this;
  }

  #add({ type, data, key }: Recorded): void {
    if (type === "tool.started" || type === "tool.completed") this.counted.set(key, data.tool);
    if (type === "tool.completed") this.succeeded.add(data.tool);
    if (type === "handoff.started") {
      this.counted.set(key, (data.transfer ? TRANSFER_PREFIX : HANDOFF_PREFIX) + data.to);
    }
    if (type === "handoff.completed" && !data.error) this.succeeded.add(this.counted.get(key)!);
    // A doubt that a person denied may be a call that happened, which they only chose not to repeat.
    if (type === "approval.requested" && data.kind === "in_doubt") this.#doubted.add(key);
    const isNotDone = type === "tool.failed" && data.error.code === "tool_failed" && !data.inDoubt;
    if (isNotDone && !this.#doubted.has(key)) this.counted.delete(key);
  }
}

const countOf = cached((run: RunContext) => new CallCount(run));

/** Why a call may not run now, if a policy says so. */
export function breachOf({ run, key }: Scope, tool: string): string | undefined {
  for (const { tool: named, after, atMost } of policiesOn(run, tool)) {
    const { counted, succeeded } = countOf(run).catchUp();
    if (after !== undefined && ![...succeeded].some((name) => overlaps(run.team, name, after))) {
      return `A policy says that "${named}" may run only after "${after}" has succeeded, and it has not.`;
    }
    const others = [...counted].filter(([other, name]) => other !== key && overlaps(run.team, name, named));
    if (atMost !== undefined && others.length >= atMost) {
      const times = atMost === 1 ? "once" : `${atMost} times`;
      return `A policy says that "${named}" may run at most ${times} in a run, and this call would pass that.`;
    }
  }
}

/** Counts a call from now on, as others may be judged before the journal has its start. */
export function countCall({ run, key }: Scope, tool: string): void {
  if (policiesOn(run, tool).length) countOf(run).counted.set(key, tool);
}

function policiesOn({ team }: RunContext, tool: string): CallPolicy[] {
  return team.settings.policies?.filter(isCallPolicy).filter((policy) => overlaps(team, policy.tool, tool)) ??
    [];
}
