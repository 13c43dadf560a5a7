import {
  type Labels,
  type ModelSpec,
  type RunResult,
  type Session,
  type Troupe,
  TroupeError,
  type Usage,
} from "../../../mod.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { type Begin, watch, type WatchOptions } from "../watch/watch.ts";
import { type ChatTeam, providerOf } from "./team.ts";

export interface ConversationOptions extends Pick<WatchOptions, "terminal" | "ask"> {
  readonly session?: string;
  readonly user?: string;
  readonly labels?: Labels;
  readonly variables?: Readonly<Record<string, unknown>>;
  readonly limits?: WatchOptions["carry"]["limits"];
  /** Prints nothing, as the results go out as JSON. */
  readonly quiet?: boolean;
  readonly signal: AbortSignal;
}

const NO_USAGE: Usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, costUsd: 0 };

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
  /** Since the chat was opened. */
  usage = NO_USAGE;
  readonly #key: ChatTeam["key"];
  readonly #options: ConversationOptions;
  #request: AbortController | undefined;

  constructor({ troupe, name, model, key }: ChatTeam, options: ConversationOptions) {
    this.troupe = troupe;
    this.terminal = options.terminal;
    this.name = name;
    this.model = model;
    this.sessionId = options.session ?? troupe.config.defaultSession ?? newSessionId();
    this.#key = key;
    this.#options = options;
  }

  /** The model that answers, or else the workflow's pattern. */
  get engine(): string {
    const profile = this.troupe.list().find(({ name }) => name === this.name);
    if (this.model || !profile) return this.model ?? "function";
    if (profile.type !== "agent") return `${profile.type} workflow`;
    return profile.model ? `${profile.model.provider}/${profile.model.name}` : "no model";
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
    const message = [...this.preface, text].join("\n\n");
    const result = await this.#watch((carry) =>
      this.troupe.run(this.name, message, { ...carry, session: this.sessionId, user, labels, variables })
    );
    this.preface = [];
    return result;
  }

  /** Takes up the turn that an earlier chat left waiting, or died in, as the session takes no other until it ends. */
  async takeUp(): Promise<RunResult | undefined> {
    const { runs } = this.troupe;
    const open = await Promise.all(
      (["waiting", "running"] as const).map((status) => runs.list({ status, limit: 1000 })),
    );
    const left = open.flat().find(({ sessionId, userId }) =>
      sessionId === this.sessionId && userId === (this.#options.user ?? null)
    );
    return left && await this.#watch((carry) => this.troupe.resume(left.runId, carry));
  }

  compact(): Promise<RunResult> {
    const { agents, sessions } = this.troupe;
    const writer = agents.has(this.name) ? this.name : agents.list()[0].name;
    return this.#watch(
      (carry) => sessions.compact(this.sessionId, writer, { ...carry, user: this.#options.user }),
      true,
    );
  }

  /** Starts another session. The old one stays in the store. */
  clear(): void {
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
    return this.troupe.sessions.get(this.sessionId, this.#options).catch((error) => {
      if (error instanceof TroupeError && error.code === "not_found") return undefined;
      throw error;
    });
  }

  async #watch(begin: Begin, quiet = this.#options.quiet): Promise<RunResult> {
    const { terminal, ask, limits, signal: closing } = this.#options;
    this.#request = new AbortController();
    const carry = {
      limits,
      model: this.#modelSpec(),
      signal: AbortSignal.any([closing, this.#request.signal]),
    };
    try {
      const result = await watch(begin, { terminal, troupe: this.troupe, carry, ask, quiet });
      this.usage = sumOf(this.usage, result.usage);
      return result;
    } finally {
      this.#request = undefined;
    }
  }

  #modelSpec(): ModelSpec | undefined {
    const { model: id } = this;
    return id && providerOf(id) === this.#key?.provider ? { id, apiKey: this.#key.apiKey } : id;
  }
}

function newSessionId(): string {
  return `chat-${crypto.randomUUID().slice(0, 8)}`;
}

function sumOf(a: Usage, b: Usage): Usage {
  return {
    modelCalls: a.modelCalls + b.modelCalls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cachedTokens: a.cachedTokens + b.cachedTokens,
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}
