import {
  type Json,
  type JsonInput,
  LLMProviderError,
  type ModelReply,
  type ModelRequest,
  type Plugin,
  type Provider,
  type ReplyStream,
} from "../mod.ts";

/** A reply in full. */
export interface ScriptedTurn {
  /** The answer. */
  readonly text?: string;
  /** An answer to write as JSON, in place of `text`. */
  readonly json?: Json | JsonInput;
  /** The model's thinking. */
  readonly thinking?: string;
  /** The tools to call, each as its name and its arguments. */
  readonly calls?: readonly (readonly [name: string, args?: JsonInput])[];
  /** Default: `end_turn`. */
  readonly stopReason?: ModelReply["stopReason"];
  /** Default: 10 tokens in and 5 out. */
  readonly usage?: Partial<ModelReply["usage"]>;
}

/** What a scripted model does when asked: say this text, give this turn, or fail with this error. */
export type ScriptedReply = string | ScriptedTurn | Error;

/** The replies in order, or a function of each request. */
export type Script =
  | readonly ScriptedReply[]
  | ((request: ModelRequest, signal: AbortSignal) => ScriptedReply | Promise<ScriptedReply>);

/** A plugin whose provider answers from a script. */
export interface Scripted extends Plugin {
  /** The model to give agents: `scripted/model`. Any other name after the prefix works too. */
  readonly model: string;
  /** Every request so far. */
  readonly requests: readonly ModelRequest[];
}

/**
 * A model for tests, which needs no key.
 *
 * @example
 * ```ts
 * import { createTroupe } from "@troupe/agents";
 * import { scripted } from "@troupe/agents/testing";
 *
 * const script = scripted([{ calls: [["calculator", { expression: "6 * 7" }]] }, "It is 42."]);
 * await using troupe = await createTroupe({ config: "agents.yaml", plugins: [script], model: script.model });
 * ```
 */
export function scripted(script: Script, name = "scripted"): Scripted {
  const requests: ModelRequest[] = [];
  const provider: Provider = {
    name,
    defaultModel: "model",
    async stream(request, stream): Promise<ModelReply> {
      const count = requests.push(request);
      const reply = typeof script === "function" ? await script(request, stream.signal) : script[count - 1];
      if (reply instanceof Error) throw reply;
      if (reply !== undefined) return play(typeof reply === "string" ? { text: reply } : reply, stream);
      throw new LLMProviderError(`The script has no reply for request ${count}.`, {
        code: "provider_rejected",
      });
    },
  };
  // These two are no keys of a plugin, so they are not listed among its keys.
  const hidden = { model: { value: `${name}/model` }, requests: { value: requests } };
  return Object.defineProperties<Plugin>({ name, providers: [provider] }, hidden) as Scripted;
}

function play(turn: ScriptedTurn, stream: ReplyStream): ModelReply {
  const { json, text = JSON.stringify(json) ?? "", thinking, calls = [], stopReason = "end_turn", usage } =
    turn;
  if (thinking) stream.thinking(thinking);
  for (const word of text.split(/(?<=\s)(?=\S)/)) stream.text(word);
  return {
    text,
    thinking,
    toolCalls: calls.map(([name, args = {}]) => ({ id: "", name, arguments: args })),
    stopReason,
    usage: { inputTokens: 10, outputTokens: 5, cachedTokens: 0, ...usage },
  };
}
