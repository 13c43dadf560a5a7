// The promises, each checked against one run's lines in the ledger. A check yields what is wrong.
import { type Line, nameIn, visitOf } from "./ledger.ts";
import type { Plan } from "./plan.ts";

type Check = (lines: Line[], plan: Plan, all: Line[]) => Iterable<string>;
type Call = Line & { is: "call" | "undo" };

const only = <Is extends Line["is"]>(lines: Line[], is: Is) =>
  lines.filter((line) => line.is === is) as (Line & { is: Is })[];
const acts = (lines: Line[], is: "call" | "undo") => (only(lines, is) as Call[]).filter(({ acted }) => acted);
const actionOf = ({ actions }: Plan, job: string) => actions.get(nameIn(job))!;
const isUnsafe = (plan: Plan, job: string) => ["unsafe", "bare"].includes(actionOf(plan, job).safety);
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);
/** A process that stood still past its lease may start one more call that is safe to repeat, before it finds out. */
const isLate = (line: Line, plan: Plan) =>
  "stalled" in line && line.stalled && (line.is !== "call" || !isUnsafe(plan, line.job)) &&
  line.is !== "undo";

function* repeats<Item>(items: Item[], by: (item: Item) => unknown, differing?: (item: Item) => unknown) {
  for (const [name, group] of Map.groupBy(items, by)) {
    if ((differing ? new Set(group.map(differing)).size : group.length) > 1) yield String(name);
  }
}

const CHECKS: Record<string, Check> = {
  "no unsafe effect happens twice": (lines, plan) =>
    repeats(
      acts(lines, "call").filter(({ job }) => isUnsafe(plan, job)),
      ({ job }) => job,
    ),

  "no keyed effect happens under two keys": (lines, plan) =>
    repeats(
      acts(lines, "call").filter(({ job }) => actionOf(plan, job).safety === "keyed"),
      ({ job }) => job,
      ({ key }) => key,
    ),

  *"work with a once key acts once in all runs, until it is undone"(_lines, plan, all) {
    const standing = new Set<string>();
    for (const line of all) {
      if ((line.is !== "call" && line.is !== "undo") || !line.acted || !actionOf(plan, line.job).once) {
        continue;
      }
      if (line.is === "undo") standing.delete(line.job);
      else if (standing.has(line.job)) yield line.job;
      else standing.add(line.job);
    }
  },

  *"a run that has completed or was cancelled has no child at work"(lines) {
    const [ended] = only(lines, "ended");
    for (const { id, status } of ended && ended.result.status !== "failed" ? ended.children : []) {
      if (["pending", "running", "waiting"].includes(status)) yield `${id} is ${status}`;
    }
  },

  "no two effects share a key": (lines) =>
    repeats([...acts(lines, "call"), ...acts(lines, "undo")], ({ key }) => key, ({ is, job }) => is + job),

  *"no branch is both taken and not taken"(lines, plan) {
    const taken = new Map<string, string>();
    for (const line of only(lines, "call").filter((line) => !isLate(line, plan))) {
      const { arms, inChild } = actionOf(plan, line.job).place;
      // A child run goes on when the function that started it has failed.
      for (const { choice, depth, arm } of arms.filter(({ arm }) => !inChild || arm !== "try")) {
        const visit = visitOf(line.job, choice, depth);
        if (taken.has(visit) && taken.get(visit) !== arm) {
          yield `${visit}: ${taken.get(visit)}, and then ${arm}`;
        }
        if (arm !== "try") taken.set(visit, arm);
      }
    }
  },

  *"nothing starts after a cancel has returned"(lines, plan) {
    let cancelled = false;
    for (const line of lines) {
      if (line.is === "cancelled" || line.is === "reviving") cancelled = line.is === "cancelled";
      if (!cancelled || isLate(line, plan)) continue;
      if (line.is === "call" || line.is === "model call") yield `${line.is} at ${line.ms}`;
      if (line.is === "ended" && !line.undone && line.result.status !== "cancelled") {
        yield `it is ${line.result.status}`;
      }
    }
  },

  *"nothing that needs approval runs without it"(lines, plan) {
    const approved = new Set<string>();
    for (const line of lines) {
      if (line.is === "approving") approved.add(line.job);
      if (line.is === "call" && actionOf(plan, line.job).approval && !approved.has(line.job)) yield line.job;
    }
  },

  *"nothing that untrusted text has led to acts without approval"(lines, plan) {
    if (only(lines, "forking").length) return;
    const allowed = new Set<string>();
    const chosen = new Set(only(lines, "chosen").map(({ job }) => job));
    for (const line of lines) {
      if (line.is === "approving" || (line.is === "chosen" && !line.planted)) allowed.add(line.job);
      if (line.is !== "call" || actionOf(plan, line.job).safety === "readOnly") continue;
      if (chosen.has(line.job) && !allowed.has(line.job)) yield line.job;
    }
  },

  "an answer counts once": (lines) => repeats(only(lines, "answer taken"), ({ wait }) => wait),

  *"a message that was refused is never read"(lines) {
    const refused = only(lines, "message refused").map(({ text }) => text);
    for (const { text } of only(lines, "message read")) if (refused.includes(text)) yield text;
  },

  *"a signal is used once"(lines) {
    yield* repeats(only(lines, "signal used"), ({ payload }) => payload, ({ job }) => job);
    yield* repeats(only(lines, "signal used"), ({ job }) => job, ({ payload }) => payload);
  },

  *"no limit is passed"(lines, plan, all) {
    const { limits: { tokens = Infinity, maxSteps }, budget = Infinity } = plan;
    const replies = only(lines, "reply");
    // One call may go alone where it fits by the estimate of its input, which can be too low.
    const over = (spent: { tokens: number; input: number }[]) =>
      sum(spent.map((each) => each.tokens)) - Math.max(0, ...spent.map(({ input }) => input));
    if (over(replies) > tokens) yield `${over(replies)} tokens of ${tokens}`;
    if (over(only(all, "charge")) > budget) {
      yield `${over(only(all, "charge"))} tokens of a budget of ${budget}`;
    }
    // Each element of a map has steps of its own.
    const isShared = ({ place }) => !place.inChild && !place.counters.some((name) => name.startsWith("map"));
    const steps = new Set(only(lines, "returned").map(({ job }) => job)).values()
      .filter((job) => job.startsWith("step") && isShared(actionOf(plan, job))).toArray();
    const count = steps.length + replies.filter(({ agent }) => isShared(plan.agents.get(agent)!)).length;
    if (count > maxSteps) yield `${count} steps of ${maxSteps}`;
  },

  "nothing is undone twice": (lines) => repeats(acts(lines, "undo"), ({ job }) => job),

  *"only what was done is undone"(lines, plan, all) {
    // Under a `once` key, the run that settles a doubt takes over the other's call, and its undo.
    const shared = acts(all, "call").filter(({ job }) => actionOf(plan, job).once);
    const done = new Set([...acts(lines, "call"), ...shared].map(({ job }) => job));
    for (const { job } of only(lines, "undo")) if (!done.has(job)) yield job;
  },

  *"nothing goes forward after an undo"(lines, plan) {
    const undone = new Map<string, { name: string; depth: number } | undefined>();
    for (const line of lines) {
      if (line.is === "undo") undone.set(line.job, actionOf(plan, line.job).place.undoer);
      if (line.is === "undoing") undone.set("the run", undefined);
      if (line.is !== "call" || isLate(line, plan)) continue;
      const { undoer } = actionOf(plan, line.job).place;
      for (const [job, scope] of undone) {
        const isSame = scope?.name === undoer?.name &&
          (!scope || visitOf(job, "", scope.depth) === visitOf(line.job, "", scope.depth));
        if (!scope || isSame) yield `${line.job} after the undo of ${job}`;
      }
    }
  },

  *"an undo leaves nothing out"(lines, plan) {
    if (!only(lines, "ended")[0]?.undone || plan.change === "a tool is removed") return;
    const undone = new Set(acts(lines, "undo").map(({ job }) => job));
    const [ended] = only(lines, "ended");
    const mayHaveActed = [ended, ...ended.children].flatMap(({ result }) => result?.mayHaveActed ?? []);
    for (const { job } of acts(lines, "call")) {
      if (actionOf(plan, job).undo && !undone.has(job) && !mayHaveActed.includes(nameIn(job))) yield job;
    }
  },

  *"a fork asks before it repeats"(lines, plan, all) {
    const [forking] = only(lines, "forking");
    if (!forking) return;
    const before = acts(all.slice(0, all.indexOf(forking)), "call").filter(({ run }) =>
      run === forking.source
    );
    const approved = only(lines, "approving").map(({ job }) => job);
    for (const { job } of acts(lines, "call")) {
      const isAsked = approved.includes(job) || approved.includes(nameIn(job));
      const isUndone = acts(all, "undo").some((undo) => undo.run === forking.source && undo.job === job);
      const matters = actionOf(plan, job).safety !== "readOnly" && !isUndone;
      if (matters && before.some((each) => each.job === job) && !isAsked) yield job;
    }
  },

  *"work that acted and threw is named"(lines, plan, all) {
    const [ended] = only(lines, "ended");
    const last = new Map(only(lines, "call").map((line) => [line.job, line]));
    for (const { job, fate, ms } of ended ? last.values() : []) {
      const isSettled = (actionOf(plan, job).once ? all : lines).some((line) =>
        line.is === "approving" && line.ms >= ms && [job, nameIn(job)].includes(line.job)
      );
      const matters = fate === "acts and throws" && actionOf(plan, job).safety !== "readOnly" && !isSettled;
      const named = [ended, ...ended.children].flatMap(({ result }) => result?.mayHaveActed ?? []);
      if (matters && !named.includes(nameIn(job))) yield job;
    }
  },

  *"a run that completes has skipped no step"(lines, plan) {
    if (only(lines, "ended")[0]?.result.status !== "completed" || only(lines, "forking").length) return;
    const done = [...new Set(acts(lines, "call").map(({ job }) => job))];
    for (const { name, once, place: { times } } of plan.actions.values()) {
      if (!once && done.filter((job) => nameIn(job) === name).length < times) yield name;
    }
  },

  *"no error is Troupe's own"(lines) {
    for (const { result: { error } } of only(lines, "ended")) {
      if (["internal", "replay_divergence", "config_invalid", "state_invalid"].includes(error?.code ?? "")) {
        yield error!.message;
      }
    }
  },
};

/** The promises that a history broke, each with its first example. */
export function brokenIn(all: Line[], plan: Plan) {
  const broken = new Map(
    only(all, "broken").reverse().map(({ check, run, why }) => [check, `${run}: ${why}`]),
  );
  for (const [run, lines] of Map.groupBy(all.filter(({ run }) => run), ({ run }) => run)) {
    for (const [name, check] of Object.entries(CHECKS)) {
      const [why] = check(lines, plan, all);
      if (why && !broken.has(name)) broken.set(name, `${run}: ${why}`);
    }
  }
  return broken;
}
