import type { ModelReply } from "../../core/contracts/provider.ts";
import type { Command } from "../../core/contracts/store.ts";
import { messageOf, NotDoneError } from "../../core/data/errors.ts";
import type { Answer, Wait, WaitKind } from "../../core/data/result.ts";
import type { Harness, StagedAction, StagedRequest, StandIn } from "../../core/engine/harness.ts";
import type { Recorded } from "../../core/journal/entries.ts";
import type { OpenWait } from "../../core/journal/projection.ts";
import type { Team } from "../../core/team/team.ts";
import type { Json } from "../../core/util/json.ts";
import { Clock } from "../harness.ts";
import { Recording } from "./recording.ts";
import type { Case } from "./suite.ts";

/** A machine that sets timer after timer would never end. */
const MOST_WAITS = 1000;

/** Keeps one run of a case from the world. What may change something gets its result from the case or its recording. */
export class Fence implements Harness {
  /** What the run needed, and the case does not give. */
  readonly lacks: string[] = [];
  /** The keys of the replies that were reused. */
  readonly reused: Set<string> = new Set();
  /** The names of the steps and undos that ran or were stood in for, by their keys. */
  readonly steps: Map<string, string> = new Map();
  readonly #team: Team;
  readonly #case: Case;
  readonly #recording: Recording | undefined;
  readonly #reusesReplies: boolean;
  readonly #answers: unknown[];
  readonly #clock = new Clock();
  readonly #stop = new AbortController();
  #waits = 0;

  constructor(team: Team, evalCase: Case, reusesReplies: boolean) {
    this.#team = team;
    this.#case = evalCase;
    this.#recording = evalCase.recording && new Recording(team, evalCase.recording.entries as Recorded[]);
    this.#reusesReplies = reusesReplies;
    this.#answers = [...evalCase.answers ?? []];
  }

  /** Aborts once the case has failed for what it lacks, so that no more is spent on it. */
  get stopped(): AbortSignal {
    return this.#stop.signal;
  }

  standIn(work: StagedAction): StandIn | undefined {
    const { kind, name, safety } = work;
    const { tools = {}, allow } = this.#case;
    if (kind !== "tool") this.steps.set(work.key, name);
    if (Object.hasOwn(tools, name)) return { value: tools[name] };
    if (safety.readOnly || isListed(this.#team, allow, name)) return undefined;
    const recorded = this.#recording?.standIn(work);
    if (recorded) return recorded;
    const what = kind === "tool"
      ? `The call of ${name} with ${JSON.stringify(work.arguments)}`
      : `The step "${name}"`;
    throw new NotDoneError(
      this.#lack(`${what} has no result. Give one under tools, or list it under allow.`),
    );
  }

  reply(asked: StagedRequest): ModelReply | undefined {
    const reply = this.#reusesReplies ? this.#recording?.reply(asked) : undefined;
    if (reply) this.reused.add(asked.key);
    return reply;
  }

  async endWait(
    waits: readonly OpenWait[],
    check: Parameters<Harness["endWait"]>[1],
  ): Promise<Command | undefined> {
    if (++this.#waits > MOST_WAITS) return void this.#lack(`The run waited more than ${MOST_WAITS} times.`);
    const next = this.#clock.next(waits.map(({ wait }) => wait));
    for (const { wait, key } of waits) {
      const answer = this.#answerTo(wait, key);
      if (!answer) continue;
      if (answer.expired && wait.expiresAt) return this.#clock.expire(wait);
      try {
        await check(wait, answer);
        return { ...answer, type: "answer", id: wait.id };
      } catch (error) {
        return void this.#lack(messageOf(error));
      }
    }
    const question = waits.find(({ wait }) => wait.kind === "question")?.wait;
    if (question) return void this.#lack(lackOf(question));
    if (next) return this.#clock.expire(next);
    this.#lack(lackOf(waits[0].wait));
  }

  #answerTo(wait: Wait, key: string): Answer & { readonly expired?: true } | undefined {
    const { deny = [], tools = {}, signals = {} } = this.#case;
    const recorded = (): ReturnType<Recording["answer"]> => this.#recording?.answer(wait, key);
    switch (wait.kind) {
      case "approval":
        if (isListed(this.#team, deny, wait.tool)) return { approved: false };
        return !Object.hasOwn(tools, wait.tool) && recorded() || { approved: true };
      case "question":
        return this.#answers.length ? { approved: true, value: this.#answers.shift() as Json } : recorded();
      case "signal": {
        if (Object.hasOwn(signals, wait.signal)) return { approved: true, value: signals[wait.signal] };
        const answer = recorded();
        // A signal that never came loses to whatever time comes first.
        return answer?.expired ? undefined : answer;
      }
      case "in_doubt":
      case "child":
      case "timer":
        return undefined;
      default:
        return wait satisfies never;
    }
  }

  #lack(message: string): string {
    this.lacks.push(message);
    this.#stop.abort();
    return message;
  }
}

/** What a case is told of a wait that nothing ends. */
function lackOf({ kind, tool, question, signal }: Wait): string {
  const lacks: Record<WaitKind, string> = {
    approval: `Nobody decides on ${tool}.`,
    in_doubt: `The outcome of ${tool} is in doubt.`,
    question: `The question "${question}" has no answer. Give one under answers.`,
    signal: `The signal "${signal}" never comes. Give it under signals.`,
    child: `The child run of ${tool} never ends.`,
    timer: `The timer of ${tool} never fires.`,
  };
  return lacks[kind];
}

/** A server's name means all its tools. */
function isListed(team: Team, names: readonly string[], tool: string): boolean {
  return names.some((name) => name === tool || name === team.toolsetOf(tool)?.name);
}
