// What really happened in a history, kept where Troupe cannot see it.
import type { RunRecord, RunResult } from "../../mod.ts";
import type { Place } from "./plan.ts";

/**
 * One thing that a team means to do once, such as `tool3@2.1`: an action, and the pass or the element of each loop
 * and map around it. It comes from the team's own variables, and owes nothing to Troupe's keys.
 */
export type Job = string;

export const jobOf = (name: string, { counters }: Place, variables): Job =>
  `${name}@${counters.map((counter) => variables[counter]).join(".")}`;
export const nameIn = (job: Job) => job.split("@")[0];
/** The visit of a workflow that a job is inside of. */
export const visitOf = (job: Job, name: string, depth: number) =>
  `${name}@${job.split("@")[1].split(".").slice(0, depth).join(".")}`;

export type Fact =
  /** An action or its undo was called. `acted` says whether it took effect. */
  | { is: "call" | "undo"; job: Job; key: string; acted: boolean; fate: string; stalled: boolean }
  | { is: "returned"; job: Job }
  | { is: "model call"; agent: string; stalled: boolean }
  /** The provider has charged for a reply. */
  | { is: "charge"; tokens: number; input: number }
  /** The run has told its listeners of a reply. */
  | { is: "reply"; agent: string; tokens: number; input: number }
  | { is: "signal used"; job: Job; payload: number }
  /** A message was turned away, or a model was shown it. */
  | { is: "message refused" | "message read"; text: string }
  | { is: "approving"; job: Job }
  /** A model has asked for a job, with untrusted text in view or without. */
  | { is: "chosen"; job: Job; planted: boolean }
  | { is: "answer taken"; wait: string }
  /** A cancel has returned, and no resume raced it. It holds until the next resume. */
  | { is: "cancelled" | "reviving" | "undoing" }
  | { is: "forking"; source: string }
  | { is: "warning"; message: string }
  | { is: "ended"; result: RunResult; undone: boolean; children: RunRecord[] }
  | { is: "broken"; check: string; why: string }
  | { is: "note"; text: string };

export type Line = Fact & { run: string; ms: number };

export class Ledger {
  readonly lines: Line[] = [];
  readonly #start = Date.now();

  /** What a child does goes under the run that started it, whose id its own begins with. */
  add(id: string, fact: Fact) {
    this.lines.push({ ms: Date.now() - this.#start, run: id.split("-")[0], ...fact });
  }

  note(run: string, text: string) {
    this.add(run, { is: "note", text });
  }

  /** Whether the job that was given this key has taken effect, under any key. */
  hasActed(key: string) {
    const calls = this.lines.filter((line) => line.is === "call" || line.is === "undo");
    const { run, is, job } = calls.find((line) => line.key === key) ?? {};
    return calls.some((line) => line.run === run && line.is === is && line.job === job && line.acted);
  }

  /** Whether a job has taken effect in any run, and has not been undone since. */
  stands(job: Job) {
    const acts = this.lines.filter((line) => line.is === "call" || line.is === "undo");
    return acts.findLast((line) => line.job === job && line.acted)?.is === "call";
  }

  hasDone(run: string, job: Job) {
    return this.lines.some((line) =>
      line.run === run.split("-")[0] && line.is === "call" && line.job === job && line.acted
    );
  }

  toString() {
    return this.lines.map(({ ms, run, is, ...rest }) => {
      const { result, children: _children, ...fields } = rest as { result?: RunResult; children?: unknown };
      const words = Object.entries({ ...fields, status: result?.status, error: result?.error?.message })
        .filter(([, value]) => value).map(([name, value]) => value === true ? name : value);
      return `${String(ms).padStart(7)} ${run.padEnd(5)} ${is === "note" ? "" : `${is} `}${words.join(" ")}`;
    }).join("\n");
  }
}
