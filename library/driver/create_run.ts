import { describeRange, inRange, RANGES } from "../../core/config/ranges.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { AuditEntry, Entry, NewRun } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { NO_MARKS } from "../../core/data/marks.ts";
import {
  type Content,
  contentOf,
  isPart,
  type Message,
  type MessageInit,
  textOf,
} from "../../core/data/message.ts";
import { type Labels, State, toVariables } from "../../core/data/state.ts";
import { type Parentage, type Recorded, ROOT, type RunInput } from "../../core/journal/entries.ts";
import type { Limits } from "../../core/team/definition.ts";
import type { Secrets } from "../../core/team/secrets.ts";
import { deepFreeze, isRecord, toJson } from "../../core/util/json.ts";
import { now } from "../../core/util/time.ts";
import type { RunRequest } from "../api/options.ts";

/** A run and its journal. */
export interface StoredRun {
  readonly run: NewRun;
  readonly entries: readonly Entry[];
  /** Goes into the audit as the run is added. */
  readonly audit?: AuditEntry;
}

const LONGEST_ID = 256;

const LONGEST_PREVIEW = 200;
const MOST_LABELS = 32;

export function newRun(id: string, name: string, request: RunRequest): NewRun {
  const { session, user, labels, parent, priority } = request;
  return {
    id: checkId(id, "run id"),
    name,
    userId: user === undefined ? null : checkId(user, "user id"),
    sessionId: session === undefined ? null : checkId(session, "session id"),
    createdAt: now(),
    ...labels !== undefined && checkLabels(labels),
    ...parent && { parent: startedBy(parent) },
    ...priority !== undefined && { priority: checkPriority(priority) },
  };
}

function checkPriority(priority: number): number {
  if (inRange(priority, RANGES.priority)) return priority;
  throw new ConfigurationError(
    `A priority must be ${describeRange(RANGES.priority)}, not ${String(priority)}.`,
  );
}

function checkLabels(given: unknown): { labels?: Labels } {
  if (!isRecord(given) || Object.keys(given).length > MOST_LABELS) {
    throw new ConfigurationError(
      `A run's labels must be an object of at most ${MOST_LABELS} texts, by name.`,
    );
  }
  const pairs = Object.entries(given).map(([key, value]) => {
    if (/^[A-Za-z][\w.-]{0,63}$/.test(key)) return [key, checkId(value, `label "${key}"`)];
    throw new ConfigurationError(
      `A label's name is a letter and up to 63 more letters, digits, "-", "_" or ".", not ${
        JSON.stringify(key.slice(0, 80))
      }.`,
    );
  });
  return pairs.length ? { labels: Object.freeze(Object.fromEntries(pairs)) } : {};
}

/** A new run, whose one entry holds all that it was asked. */
export function createRun(
  run: NewRun,
  request: RunRequest,
  parts: {
    readonly provided: readonly string[];
    readonly functions: readonly string[];
    readonly ownKey: boolean;
    readonly route: string;
  },
  secrets: Secrets,
): StoredRun {
  const orNothing = (names: readonly string[] | undefined): typeof names => names?.length ? names : undefined;
  const {
    variables = {},
    limits,
    model,
    tools,
    messages,
    marks,
    replaces,
    clientTools,
    oneReply,
    summaryOnly,
  } = request;
  const detail = toJson({
    message: checkContent(request),
    messages,
    variables: toVariables(variables),
    labels: run.labels,
    marks: marks === NO_MARKS ? undefined : marks,
    limits,
    model: withoutKey(model),
    tools: tools?.filter((tool) => typeof tool === "string"),
    ownTools: orNothing(tools?.flatMap((tool) => typeof tool === "string" ? [] : [tool.name])),
    replaces,
    clientTools,
    ownKey: parts.ownKey || undefined,
    route: parts.route,
    parent: request.parent,
    provided: orNothing(parts.provided),
    functions: orNothing(parts.functions),
    oneReply,
    summaryOnly,
  }, "the run's input");
  const data = deepFreeze({
    name: run.name,
    sessionId: run.sessionId,
    userId: run.userId,
    ...clientTools && { clientTools: clientTools.map(({ name }) => name) },
    detail: secrets.redactJson(detail),
  });
  return {
    run: { ...run, message: previewOf(data.detail as unknown as RunInput), ...replaces && { replaces } },
    entries: [{ seq: 1, time: run.createdAt, type: "run.started", key: ROOT.key, data }],
  };
}

/** As much of a run's message as a list shows. */
export function previewOf(input: RunInput): string {
  return textOf(openingOf(input)).slice(0, LONGEST_PREVIEW).toWellFormed();
}

/** What a run is asked: its message, or else the user's last among those that it is given. */
export function openingOf({ message, messages }: RunInput): Content {
  if (message.length) return message;
  return messages?.findLast(({ role, agent }) => role === "user" && !agent)?.content ?? "";
}

export function inputOf({ entries }: StoredRun): RunInput {
  return (entries[0] as Recorded & { type: "run.started" }).data.detail!;
}

export function withoutKey(model: ModelSpec | undefined): ModelSpec | undefined {
  return typeof model === "object" ? { ...model, apiKey: undefined } : model;
}

/** A key whose value is undefined would hide the team's own limit. */
export function definedLimits(limits: Limits | undefined): Limits | undefined {
  const defined = Object.entries(limits ?? {}).filter(([, value]) => value !== undefined);
  return defined.length ? Object.fromEntries(defined) : undefined;
}

export function checkId(id: unknown, what: string): string {
  if (typeof id === "string" && id && id.length <= LONGEST_ID && !/\p{Cc}/u.test(id)) return id;
  throw new ConfigurationError(
    `The ${what} must be text of 1 to ${LONGEST_ID} characters with no control character, ` +
      `not ${JSON.stringify(id)?.slice(0, 80)}.`,
  );
}

function checkContent({ message, attachments = [] }: RunRequest): Content {
  if (typeof message !== "string" && !(Array.isArray(message) && message.every(isPart))) {
    throw new ConfigurationError("A run's message must be text, or a list of text, image and PDF parts.");
  }
  if (!attachments.every(isPart)) {
    throw new ConfigurationError(
      'An attachment needs a type ("image" or "pdf"), a mediaType and base64 data.',
    );
  }
  return contentOf({ message, attachments });
}

export function checkMessages(messages: readonly MessageInit[]): Message[] {
  const empty = new State();
  return messages.map((message) => empty.addMessage(message).messages[0]);
}

/** A child's parent, as the store lists it. */
export function startedBy({ runId, seq }: Parentage): NewRun["parent"] {
  return { runId, seq, started: true };
}
