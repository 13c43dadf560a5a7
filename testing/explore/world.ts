import { OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import type { ModelReply } from "../../core/contracts/provider.ts";
import type { Command } from "../../core/contracts/store.ts";
import { NotDoneError } from "../../core/data/errors.ts";
import type { Wait } from "../../core/data/result.ts";
import type { Harness, StagedAction, StagedRequest, StandIn } from "../../core/engine/harness.ts";
import { pathOf } from "../../core/journal/keys.ts";
import type { OpenWait } from "../../core/journal/projection.ts";
import { validate } from "../../core/team/schema.ts";
import { toText } from "../../core/team/template.ts";
import type { Json } from "../../core/util/json.ts";
import { Clock } from "../harness.ts";
import type { Option, Path } from "./path.ts";
import type { ExploreOptions } from "./types.ts";

type Said = Pick<ModelReply, "text" | "toolCalls">;

/** A machine that sets timer after timer would never end. */
const MOST_WAITS = 100;
const NO_USAGE = { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };

/** The models, tools, people and time of one path. It knows what took effect, whatever the run was told. */
export class World implements Harness {
  readonly done: (StagedAction & { readonly value: unknown })[] = [];
  /** The tools that a model has been offered. */
  readonly offered: Set<string> = new Set();
  /** Whether the process is dead, until the next takes the run over. */
  crashed = false;
  /** Whether the path was cut short. */
  isEndless = false;
  /** The output schema or the question that fits none of the answers. */
  lacksAnswerFor: string | undefined;
  readonly #path: Path;
  readonly #options: ExploreOptions;
  readonly #answers: readonly Json[];
  readonly #clock = new Clock();
  #callsLeft: number;
  #waits = 0;

  constructor(path: Path, options: ExploreOptions & { readonly maxCalls: number }) {
    this.#path = path;
    this.#options = options;
    this.#answers = options.answers ?? ["Done."];
    this.#callsLeft = options.maxCalls;
  }

  /** Throws where the process dies here, or has died. */
  mayCrash(place: string, before: string): void {
    const crash = { label: `The process crashes before ${before}.`, value: true, isFault: true };
    this.crashed ||= this.#path.choose(`crash ${place}`, [{ value: false }, crash]);
    if (this.crashed) throw new Error("The process has crashed.");
  }

  standIn(work: StagedAction): StandIn | undefined {
    const { key, name, safety, idempotencyKey } = work;
    if (this.#options.allow?.includes(name)) return undefined;
    if (!safety.readOnly || this.crashed) this.mayCrash(key, `${name} has done anything`);
    const { [name]: values = [undefined] } = this.#options.tools ?? {};
    const isRepeat = safety.idempotent && this.done.some((act) => act.idempotencyKey === idempotencyKey);
    const does = isRepeat ? "runs again under the same key, and changes nothing" : "is done";
    const timeout = (): Error => new OutcomeUnknownError(`${name} timed out.`);
    const options: Option<{ value?: unknown; acts?: boolean; error?: () => Error }>[] = values.map((
      value,
    ) => ({
      label: `${name} ${does}${value === undefined ? "" : `, and returns ${JSON.stringify(value)}`}.`,
      value: { value, acts: true },
    }));
    // To fail under a key that has taken effect would be to break the promise of being idempotent.
    if (!isRepeat) {
      options.push({
        label: `${name} fails.`,
        value: { error: () => new NotDoneError(`${name} failed.`) },
        isFault: true,
      });
    }
    if (!safety.readOnly) {
      options.push({
        label: `${name} times out, and has done nothing.`,
        value: { error: timeout },
        isFault: true,
      });
    }
    if (!safety.readOnly && !isRepeat) {
      const value = { value: values[0], acts: true, error: timeout };
      options.push({ label: `${name} is done, but times out.`, value, isFault: true });
    }
    const { value, acts, error } = this.#path.choose(key, options);
    if (acts && !safety.readOnly && !isRepeat) this.done.push({ ...work, value });
    if (error) throw error();
    return { value };
  }

  async reply({ key, request: { tools, toolChoice, outputSchema } }: StagedRequest): Promise<ModelReply> {
    const whole = (said: Said): ModelReply => ({ ...said, stopReason: "end_turn", usage: NO_USAGE });
    if (this.crashed || !/:model#\d+$/.test(key)) return whole({ text: "Nothing to add.", toolCalls: [] });
    for (const { name } of tools) this.offered.add(name);
    const agent = pathOf(key).at(-1);
    const answers = (await this.#answersThatFit(outputSchema, `the output schema of "${agent}"`)).map((
      answer,
    ): Option<Said> => ({
      label: `${agent} answers ${JSON.stringify(answer)}.`,
      value: { text: outputSchema ? JSON.stringify(answer) : toText(answer), toolCalls: [] },
    }));
    const mayCall = this.#callsLeft > 0 && toolChoice !== "none";
    const calls = (mayCall ? this.#options.calls ?? [] : []).filter(([name]) =>
      tools.some((tool) => tool.name === name)
    )
      .map(([name, args = {}]): Option<Said> => ({
        label: `${agent} calls ${name} with ${JSON.stringify(args)}.`,
        value: { text: "", toolCalls: [{ id: "", name, arguments: args }] },
      }));
    const said = this.#path.choose(key, [...answers, ...calls]);
    if (said.toolCalls.length) this.#callsLeft--;
    return whole(said);
  }

  async endWait(waits: readonly OpenWait[]): Promise<Command | undefined> {
    if (this.crashed) return undefined;
    this.isEndless = ++this.#waits > MOST_WAITS;
    const options = (await Promise.all(waits.map(({ wait }) => this.#answersTo(wait)))).flat();
    const next = this.#clock.next(waits.map(({ wait }) => wait));
    if (next) {
      const what = next.kind === "timer"
        ? `The timer of ${next.tool} fires.`
        : `The wait of ${next.tool} times out.`;
      options.push({ label: what, value: { type: "expiry", id: next.id } });
    }
    if (!options.length || this.isEndless) return undefined;
    const command = this.#path.choose("wait", options);
    return command.type === "expiry" ? this.#clock.expire(next!) : command;
  }

  async #answersThatFit(
    schema: StagedRequest["request"]["outputSchema"],
    subject: string,
  ): Promise<readonly Json[]> {
    if (!schema) return this.#answers;
    const checks = await Promise.all(this.#answers.map((answer) => validate(schema, answer)));
    const fitting = this.#answers.filter((_answer, index) => checks[index].problem === undefined);
    if (!fitting.length) this.lacksAnswerFor = subject;
    return fitting.length ? fitting : [null];
  }

  async #answersTo(wait: Wait): Promise<Option<Command>[]> {
    const { tool, signal, question, choices, schema } = wait;
    switch (wait.kind) {
      case "approval":
        return [
          answer(wait, `A person approves ${tool}.`, true),
          answer(wait, `A person denies ${tool}.`, false),
        ];
      case "question":
        return (choices ?? await this.#answersThatFit(schema, `the question "${question}"`)).map((value) =>
          answer(wait, `A person answers ${JSON.stringify(value)}.`, true, value)
        );
      case "signal":
        return (this.#options.signals?.[signal!] ?? []).map((payload) =>
          answer(wait, `The signal ${signal} comes with ${JSON.stringify(payload)}.`, true, payload)
        );
      case "in_doubt":
        return this.#settlementsOf(wait);
      // A child lives in this world too, and ends its parent's wait itself.
      case "child":
      case "timer":
        return [];
    }
  }

  /** Whoever settles a doubt looks the key up on the other side, and tells the truth. */
  #settlementsOf(wait: Wait): Option<Command>[] {
    const finds = `A person finds that ${wait.tool}`;
    const act = this.done.find(({ idempotencyKey }) => idempotencyKey === wait.idempotencyKey);
    if (act) return [answer(wait, `${finds} did happen.`, true, act.value as Json ?? {})];
    const denial = answer(wait, `${finds} did not happen, and leaves it.`, false);
    // What is about to be undone cannot run again.
    return wait.undoing
      ? [denial]
      : [answer(wait, `${finds} did not happen, and runs it again.`, true), denial];
  }
}

function answer({ id }: Wait, label: string, approved: boolean, value?: Json): Option<Command> {
  return { label, value: { type: "answer", id, approved, value } };
}
