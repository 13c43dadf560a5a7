import {
  type Labels,
  type ModelSpec,
  type RunInfo,
  type RunResult,
  type Session,
  type SessionOptions,
  type Troupe,
  TroupeError,
  type Usage,
  type Wait,
} from "../../../mod.ts";
import { asksTheUser, isForAPerson } from "../../waits.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { currentUser } from "../signed.ts";
import { totalUsage } from "../terminal/units.ts";
import { choiceFor, valueFor } from "../watch/asking.ts";
import { type Begin, watch, type WatchOptions } from "../watch/watch.ts";
import { type ChatTeam, providerOf } from "./team.ts";

export interface ConversationOptions extends Pick<WatchOptions, "terminal" | "ask" | "alongside"> {
  readonly session?: string;
  readonly user?: string;
  readonly labels?: Labels;
  readonly variables?: Readonly<Record<string, unknown>>;
  readonly limits?: WatchOptions["carry"]["limits"];
  /** Prints nothing, as the results go out as JSON. */
  readonly quiet?: boolean;
  readonly signal: AbortSignal;
}

const RUNS_SEARCHED = 1000;

/** A chat's turns, each of which is a run in one stored session. */
export class Conversation {
  readonly troupe: Troupe;
  readonly terminal: Terminal;
  /** The agent or workflow that answers. */
  name: string;
  /** Replaces every agent's model. */
  model: string | undefined;
  sessionId: string;
  /** Text that goes before the next message. */
  preface: string[] = [];
  /** The turn that waits on a question, which the next message answers. */
  asking: { readonly result: RunResult; readonly question: Wait } | undefined;
  /** By run, as a turn that goes on after a question reports all of its usage again. */
  readonly #usage = new Map<string, Usage>();
  readonly #tools: ChatTeam["tools"];
  readonly #key: ChatTeam["key"];
  readonly #options: ConversationOptions;
  #request: AbortController | undefined;

  constructor({ troupe, name, model, key, tools }: ChatTeam, options: ConversationOptions) {
    this.troupe = troupe;
    this.terminal = options.terminal;
    this.name = name;
    this.model = model;
    this.sessionId = options.session ?? troupe.config.defaultSession ?? newSessionId();
    this.#key = key;
    this.#tools = tools;
    this.#options = options;
  }

  /** Since the chat was opened. */
  get usage(): Usage {
    return totalUsage([...this.#usage.values()]);
  }

  /** The model that answers, or else the workflow's pattern. */
  get engine(): string {
    const profile = this.troupe.list().find(({ name }) => name === this.name);
    if (this.model || !profile) return this.model ?? "function";
    if (profile.type !== "agent") return `${profile.type} workflow`;
    return profile.model ? `${profile.model.provider}/${profile.model.name}` : "no model";
  }

  /** A chat with no labels is in no tenant, whatever tenant has a user of that name. */
  get #whose(): SessionOptions {
    return { user: this.#options.user, labels: this.#options.labels ?? {} };
  }

  /** Says what the model's provider lacks, before a message fails for it. */
  warnIfNotSetUp(): void {
    const { providers } = this.troupe;
    const provider = providerOf(this.engine);
    const missing = provider !== this.#key?.provider && providers.has(provider) &&
      providers.get(provider).missingSetup?.();
    if (missing) this.terminal.warn(missing);
  }

  async send(text: string): Promise<RunResult> {
    const { user, labels, variables } = this.#options;
    if (this.asking) return this.#answer(this.asking.result.runId, this.asking.question, text);
    const message = [...this.preface, text].join("\n\n");
    const start = { session: this.sessionId, user, labels, variables, tools: this.#tools };
    const result = await this.#turn((carry) => this.troupe.run(this.name, message, { ...carry, ...start }));
    this.preface = [];
    return result;
  }

  /** Takes up the turn that an earlier chat left waiting, or died in. */
  async takeUp(): Promise<RunResult | undefined> {
    const [left] = [...await this.turns("waiting"), ...await this.turns("running")];
    return left && await this.#turn((carry) => this.troupe.resume(left.runId, carry));
  }

  /** This session's runs among the store's latest, newest first. */
  async turns(status?: RunInfo["status"]): Promise<RunInfo[]> {
    const { user = null, labels } = this.#options;
    const runs = await this.troupe.runs.list({
      status,
      user,
      tenant: labels?.tenant ?? null,
      limit: RUNS_SEARCHED,
    });
    return runs.filter(({ sessionId }) => sessionId === this.sessionId);
  }

  async compact(): Promise<RunResult> {
    const { agents, sessions } = this.troupe;
    const writer = agents.has(this.name) ? this.name : agents.list()[0].name;
    const result = await this.#watch(
      (carry) => sessions.compact(this.sessionId, writer, { ...carry, ...this.#whose }),
      { hides: "all" },
    );
    this.#usage.set(result.runId, result.usage);
    return result;
  }

  undo(runId: string): Promise<RunResult> {
    return this.#watch(
      ({ signal, onEvent }) => this.troupe.undo(runId, { signal, onEvent, by: currentUser() }),
      {
        hides: "all",
      },
    );
  }

  /** Starts another session. The old one stays in the store. */
  clear(): void {
    this.asking = undefined;
    this.sessionId = newSessionId();
    this.preface = [];
  }

  /** Cancels the request in flight, and says whether there was one. */
  cancel(): boolean {
    this.#request?.abort();
    return this.#request !== undefined;
  }

  /** The session, once it has had a turn. */
  session(): Promise<Session | undefined> {
    return this.troupe.sessions.get(this.sessionId, this.#whose).catch((error) => {
      if (error instanceof TroupeError && error.code === "not_found") return undefined;
      throw error;
    });
  }

  async #answer(runId: string, question: Wait, text: string): Promise<RunResult> {
    const answer = {
      id: question.id,
      value: valueFor(question, choiceFor(question, text)),
      by: currentUser(),
    };
    try {
      return await this.#turn((carry) => this.troupe.answer(runId, answer, carry));
    } catch (error) {
      if (!(error instanceof TroupeError && error.code === "conflict")) throw error;
      // The question has expired or was answered elsewhere, so the text is a message like any other.
      this.asking = undefined;
      const left = await this.takeUp();
      return left && holdsSession(left) ? left : this.send(text);
    }
  }

  async #turn(begin: Begin): Promise<RunResult> {
    const { alongside, quiet } = this.#options;
    const result = await this.#watch(begin, { alongside, hides: quiet ? "all" : undefined });
    const question = result.waiting.find(asksTheUser);
    this.asking = question && { result, question };
    this.#usage.set(result.runId, result.usage);
    return result;
  }

  async #watch(begin: Begin, options: Pick<WatchOptions, "alongside" | "hides">): Promise<RunResult> {
    const { terminal, ask, limits, signal: closing } = this.#options;
    this.#request = new AbortController();
    const carry = {
      limits,
      model: this.#modelSpec(),
      signal: AbortSignal.any([closing, this.#request.signal]),
    };
    try {
      return await watch(begin, {
        ...options,
        terminal,
        troupe: this.troupe,
        carry,
        ask,
        asksAbout: isAskedOnTheSpot,
      });
    } finally {
      this.#request = undefined;
    }
  }

  #modelSpec(): ModelSpec | undefined {
    const { model: id } = this;
    return id && providerOf(id) === this.#key?.provider ? { id, apiKey: this.#key.apiKey } : id;
  }
}

/** Whether the chat has to stop at this turn. Where only doubts hold it, the next message cancels it. */
export function holdsSession({ status, waiting }: RunResult): boolean {
  const waits = waiting.filter(isForAPerson);
  return status === "waiting" && (!waits.length || waits.some(({ kind }) => kind !== "in_doubt"));
}

/** A question to the user is answered by the next message instead. */
function isAskedOnTheSpot(wait: Wait): boolean {
  return isForAPerson(wait) && !asksTheUser(wait);
}

function newSessionId(): string {
  return `chat-${crypto.randomUUID().slice(0, 8)}`;
}
