import { specOf } from "../../actors/agent/calls/toolbox.ts";
import { Conversation } from "../../actors/agent/window/conversation.ts";
import type {
  ModelReply,
  ModelRequest,
  ModelSettings,
  ModelSpec,
  ReplyStream,
} from "../../core/contracts/provider.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { LLMProviderError, messageOf } from "../../core/data/errors.ts";
import type { Message, MessageInit } from "../../core/data/message.ts";
import { State } from "../../core/data/state.ts";
import { estimateInputTokens, outputAllowance } from "../../core/team/models.ts";
import type { Team } from "../../core/team/team.ts";
import { type KeysOf, requireKnownKeys } from "../../core/util/keys.ts";
import { Notifier } from "../../core/util/notifier.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";

/** What a model is asked with, besides the conversation. */
export interface CompleteOptions {
  /** The system prompt. */
  readonly system?: string;
  /** Tools that it may ask for. None is run. */
  readonly tools?: readonly Omit<Tool, "run">[];
  /** Aborts the request. */
  readonly signal?: AbortSignal;
}

const COMPLETE_KEYS: KeysOf<CompleteOptions> = { system: true, tools: true, signal: true };

/** A model on its own, with the retries and rate limits of its provider. Nothing is recorded. */
export interface BareModel {
  /** One whole reply, with the calls that it asks for. */
  complete(prompt: string | readonly MessageInit[], options?: CompleteOptions): Promise<ModelReply>;
  /** The text of one reply as it streams. It throws where text that it has given turns out to be void. */
  stream(prompt: string | readonly MessageInit[], options?: CompleteOptions): AsyncIterable<string>;
}

/** A forced call holds until the model is shown a result. */
function toolChoiceOf(
  { toolChoice = "auto" }: ModelSettings,
  messages: readonly Message[],
): ModelRequest["toolChoice"] {
  if (toolChoice === "none") return toolChoice;
  if (toolChoice === "auto" || messages.at(-1)?.role === "tool") return undefined;
  return toolChoice === "required" ? toolChoice : { name: toolChoice };
}

export function bareModel(team: Team, spec: ModelSpec): BareModel {
  const { provider, name, settings } = team.model(spec);

  async function ask(
    prompt: string | readonly MessageInit[],
    options: CompleteOptions = {},
    listeners?: Pick<ReplyStream, "text" | "retrying">,
  ): Promise<ModelReply> {
    requireKnownKeys(options, COMPLETE_KEYS, "model");
    const { system = "", tools = [], signal = new AbortController().signal } = options;
    const given = typeof prompt === "string" ? [{ role: "user", content: prompt } as const] : prompt;
    const state = given.reduce(
      (state, message) => state.addMessage({ ...message, agent: undefined }),
      new State(),
    );
    const conversation = new Conversation("", state).catchUp(state);
    const request = {
      model: name,
      system: [system, ...conversation.notices].filter(Boolean).join("\n\n"),
      messages: conversation.messages,
      tools: tools.map((tool) => specOf(tool as Tool)),
      toolChoice: toolChoiceOf(settings, conversation.messages),
      maxTokens: 0,
      settings,
    };
    const maxTokens = outputAllowance(
      settings,
      await provider.describe?.(name),
      estimateInputTokens(request),
    );
    const stream = { signal, text() {}, thinking() {}, alive() {}, retrying() {}, ...listeners };
    const reply = await provider.stream({ ...request, maxTokens }, stream).catch((error) => {
      const safe = team.secrets.redact(messageOf(error));
      throw safe === messageOf(error) ? error : new LLMProviderError(safe, { ...error });
    });
    return { ...reply, toolCalls: conversation.withUniqueIds(reply.toolCalls) };
  }

  async function* stream(
    prompt: string | readonly MessageInit[],
    options: CompleteOptions = {},
  ): AsyncGenerator<string> {
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, ...options.signal ? [options.signal] : []]);
    const notifier = new Notifier();
    const pieces: string[] = [];
    let [spoke, ended] = [false, false];
    const reply = ask(prompt, { ...options, signal }, {
      text(piece): void {
        spoke = true;
        pieces.push(piece);
        notifier.notify();
      },
      retrying({ message }): void {
        if (spoke) controller.abort(new LLMProviderError(message, { code: "stream_interrupted" }));
      },
    });
    reply.catch(() => {}).then(() => {
      ended = true;
      notifier.notify();
    });
    try {
      while (!ended || pieces.length) {
        if (!pieces.length) await notifier.sleep(LONGEST_DELAY_MS);
        yield* pieces.splice(0);
      }
      const { text } = await reply;
      if (!spoke && text) yield text;
    } finally {
      controller.abort();
    }
  }

  return { complete: (prompt, options) => ask(prompt, options), stream };
}
