import type {
  ModelInfo,
  ModelReply,
  ModelRequest,
  Provider,
  ReplyStream,
} from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { complaintOf } from "../failure.ts";
import { cannotSearch } from "../web_search.ts";
import { attachments } from "./attachments.ts";
import { outputLimit, statedWindow } from "./limits.ts";
import { parameters } from "./parameters.ts";
import type { Diagnose, Repair } from "./repair.ts";
import { forcedCall, toolSchemas } from "./tools.ts";
import { turns } from "./turns.ts";

const DIAGNOSES: readonly Diagnose[] = [outputLimit, forcedCall, turns, parameters, toolSchemas, attachments];
const MOST_REFUSALS = 24;
/** Each refused attachment is a repair, and a server meets any number of them. */
const MOST_REMEMBERED = 100;
const SEARCH = /web_?search|google_?search|search grounding/i;

/**
 * Asks again, changed, where a host refuses a request for something that it can do without. A change is remembered
 * for the model, and reported, only once it has led to a reply.
 */
export function withRepairs(
  warn: (message: string) => void,
  provider: Required<Pick<Provider, "describe">> & Provider,
): Provider {
  const remembered = new Map<string, readonly Repair[]>();
  const learned = new Map<string, ModelInfo>();
  const keyOf = ({ model, settings }: ModelRequest): string =>
    settings.baseUrl ? `${model} ${settings.baseUrl}` : model;

  function learn(request: ModelRequest, info: ModelInfo): void {
    learned.set(keyOf(request), { ...learned.get(keyOf(request)), ...info });
  }

  function remember(request: ModelRequest, repairs: readonly Repair[]): void {
    for (const { warning, maxOutputTokens } of repairs) {
      warn(`${provider.name}/${request.model} ${warning}`);
      if (maxOutputTokens) learn(request, { maxOutputTokens });
    }
    const all = [...remembered.get(keyOf(request)) ?? [], ...repairs.filter(({ once }) => !once)];
    remembered.set(keyOf(request), all.slice(-MOST_REMEMBERED));
  }

  function ask(request: ModelRequest, repairs: readonly Repair[], stream: ReplyStream): Promise<ModelReply> {
    if (!repairs.length) return provider.stream(request, stream);
    const [{ apply, restore }, ...rest] = repairs;
    return ask(apply(request), rest, stream).then((reply) => restore?.(reply, request) ?? reply);
  }

  async function stream(request: ModelRequest, stream: ReplyStream): Promise<ModelReply> {
    const known = remembered.get(keyOf(request)) ?? [];
    let kept: Repair[] = [];
    let guesses: Repair[] = [];
    let previous: string | undefined;
    for (let refusals = 1;; refusals++) {
      const tried = [...kept, ...guesses.slice(0, 1)];
      const repairs = [...known, ...tried];
      try {
        const reply = await ask(request, repairs, stream);
        if (tried.length) remember(request, tried);
        return reply;
      } catch (error) {
        if (!(error instanceof LLMProviderError)) throw error;
        const complaint = complaintOf(error);
        const window = error.overflow && statedWindow(complaint?.text ?? error.message);
        if (window) learn(request, { window });
        if (!complaint || refusals === MOST_REFUSALS) throw error;
        if (
          complaint.status === 400 && SEARCH.test(complaint.text) &&
          request.tools.some(({ hosted }) => hosted)
        ) {
          throw cannotSearch(
            { provider: provider.name, model: request.model },
            error.message.replace(/\.$/, ""),
          );
        }

        // The same complaint means that the guess was wrong. Another means that it helped, and there is more.
        const said = withoutIds(complaint.text);
        if (said === previous) guesses.shift();
        else {
          const sent = repairs.reduce((changed, { apply }) => apply(changed), request);
          guesses = DIAGNOSES.flatMap((diagnose) => diagnose(complaint, sent));
          kept = tried;
          previous = said;
        }
        if (!guesses.length) throw error;
        await stream.retrying({ code: error.code, message: error.message }, 0);
      }
    }
  }

  function describe(model: string): ModelInfo | Promise<ModelInfo> {
    const info = provider.describe(model);
    const taught = learned.get(model);
    if (!taught) return info;
    const add = (known: ModelInfo): ModelInfo => ({
      ...known,
      ...taught,
      // A declared window may be smaller on purpose.
      ...known.window && taught.window && { window: Math.min(known.window, taught.window) },
    });
    return info instanceof Promise ? info.then(add) : add(info);
  }

  return { ...provider, stream, describe };
}

/** A gateway adds the request's id, which makes each complaint look new. */
function withoutIds(text: string): string {
  return text.replace(/[\w-]{16,}/g, (word) => /\d/.test(word) ? "" : word);
}
