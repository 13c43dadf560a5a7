import type { ModelRequest, ModelSettings } from "../../core/contracts/provider.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { Complaint } from "../failure.ts";
import { type Fields, merge } from "../wire/json.ts";
import { type Effort, effortOf } from "../wire/settings.ts";
import { blamesRequest, type Repair } from "./repair.ts";

/** A parameter that tunes a reply, and does not change what is asked. */
interface Optional {
  readonly name: string;
  /** How hosts refer to it. */
  readonly pattern: RegExp;
  /** The request without it, or nothing where the request does not have it. */
  without(request: ModelRequest): ModelRequest | undefined;
}

const OPTIONAL: readonly Optional[] = [
  sampling("temperature", "temperature", /temperature/i),
  sampling("top_p", "topP", /top_?p\b/i),
  sampling("top_k", "topK", /top_?k\b/i),
  {
    // The agent's prompt has the schema too, and the answer is validated either way.
    name: "a native schema for the answer",
    pattern:
      /response.?(format|mime|(json)?.?schema)|json.(schema\b(?! is invalid)|mode)|output_(config(?!\.effort)|format)|text\.format|structured.output|grammar|schemas? contains? too many/i,
    without: (request) => request.outputSchema && { ...request, outputSchema: undefined },
  },
  {
    name: "a cache_control for the conversation",
    pattern: /cache_control/,
    without: (request) =>
      request.settings.extraParams?.prompt_caching ? unsent(request, "cache_control") : undefined,
  },
  extra("prompt_caching", /cache_control|prompt caching/i),
  extra("reasoning_effort", /reasoning.effort/i),
  {
    name: "include",
    pattern: /['"`(]include\b|\binclude:|encrypted.content is not supported/i,
    without: (request) => unsent(request, "include"),
  },
  {
    name: "stream_options",
    pattern: /stream_options|include_usage/,
    without: (request) => unsent(request, "stream_options"),
  },
];

const THINKING = /reasoning|thinking|effort/i;
/** These are about thinking in the history, and not about the setting. */
const OLD_THINKING = /signature|\bblocks?\b|reasoning_content|\bitem\b/i;
const UNKNOWN_PARAMETER = /(unknown|unrecognized|unsupported) (parameter|request argument)|extra inputs/i;
const NEAREST: Record<Effort, readonly Effort[]> = {
  off: ["minimal", "low"],
  minimal: ["low"],
  low: [],
  medium: [],
  high: [],
  xhigh: ["high"],
  max: ["xhigh", "high"],
};

/** Leaves out the optional parameter that a host names. Stop sequences and unknown extras are never left out. */
export function parameters(complaint: Complaint, request: ModelRequest): Repair[] {
  if (!blamesRequest(complaint)) return [];
  const { text } = complaint;
  const named = OPTIONAL.filter(({ pattern, without }) => pattern.test(text) && without(request));
  const repairs = named.map(({ name, without }): Repair => ({
    warning: `does not accept ${name}, so it is not sent.`,
    apply: (request) => without(request) ?? request,
  }));
  const effort = effortOf(request.settings);
  if (!effort || !THINKING.test(text) || OLD_THINKING.test(text)) return repairs;
  if (/reasoning.summar/i.test(text)) repairs.push(NO_SUMMARY);
  const nearest = UNKNOWN_PARAMETER.test(text) ? [] : NEAREST[effort];
  return [...repairs, ...[...nearest, undefined].map((other) => otherEffort(effort, other))];
}

const NO_SUMMARY: Repair = {
  warning: "does not accept reasoning.summary, so it is not sent.",
  apply: (request) =>
    effortOf(request.settings) ? change(request, {}, { reasoning: { summary: undefined } }) : request,
};

function otherEffort(refused: Effort, reasoningEffort: Effort | undefined): Repair {
  const budget = { extended_thinking: undefined, thinking_budget_tokens: undefined };
  const instead = reasoningEffort ? `${reasoningEffort} is sent instead` : "it is left to the model";
  return {
    warning: `does not accept the reasoning_effort ${refused}, so ${instead}.`,
    apply: (request) =>
      effortOf(request.settings) === refused ? change(request, { reasoningEffort }, budget) : request,
  };
}

function sampling(name: string, key: "temperature" | "topP" | "topK", pattern: RegExp): Optional {
  return {
    name,
    pattern,
    without(request): ModelRequest | undefined {
      const value = request.settings[key] ?? request.settings.extraParams?.[name];
      return value === undefined ? undefined : change(request, { [key]: undefined }, { [name]: undefined });
    },
  };
}

function extra(name: string, pattern: RegExp): Optional {
  return {
    name,
    pattern,
    without: (request) =>
      request.settings.extraParams?.[name] ? change(request, {}, { [name]: undefined }) : undefined,
  };
}

/** For a key that a protocol adds unasked. One that the user wrote stands. */
function unsent(request: ModelRequest, key: string): ModelRequest | undefined {
  return Object.hasOwn(request.settings.extraParams ?? {}, key)
    ? undefined
    : change(request, {}, { [key]: undefined });
}

/** Extras are laid over the body, so an undefined one takes its key out. */
function change(request: ModelRequest, settings: ModelSettings, extras: Fields): ModelRequest {
  const extraParams = merge(request.settings.extraParams ?? {}, extras) as JsonObject;
  return { ...request, settings: { ...request.settings, ...settings, extraParams } };
}
