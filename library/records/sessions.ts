import type { SessionKey, SessionPage, Store } from "../../core/contracts/store.ts";
import { StoreError } from "../../core/data/errors.ts";
import { type Message, textOf } from "../../core/data/message.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { estimateMessageTokens, estimateTextTokens } from "../../core/team/models.ts";
import type { Run } from "../api/run.ts";
import type { Session, SessionAction, SessionOptions, Sessions } from "../api/sessions.ts";
import { withUserId } from "../api/user_filter.ts";
import { start } from "../commands/start.ts";
import { direct } from "../commands/submit.ts";
import type { Runner } from "../driver/runner.ts";
import { isoTime } from "../api/run_query.ts";

const LONGEST_HYPOTHESIS = 300;

export function sessionsOf(runner: Runner): Sessions {
  const { store } = runner;
  return {
    async get(id, options = {}): Promise<Session> {
      const key = await keyOf(store, id, options);
      const [record, transcript] = await Promise.all([
        store.sessions.get(key),
        store.sessions.transcript(key),
      ]);
      if (!record) throw missing(id, options);
      const contextTokens = record.messages.reduce(
        (tokens, message) => tokens + estimateMessageTokens(message),
        estimateTextTokens(record.summary ?? ""),
      );
      const actions = transcript.flatMap(actionsIn);
      return { ...record, contextTokens, transcript, actions, hypothesis: hypothesisIn(transcript) };
    },
    async list({ labels, until, ...query } = {}): Promise<SessionPage> {
      return await store.sessions.list({
        ...withUserId(query),
        until: isoTime(until),
        ...labels && { tenant: tenantOf({ labels }) },
      });
    },
    async delete(id, options = {}): Promise<void> {
      if (!await store.sessions.delete(await keyOf(store, id, options))) throw missing(id, options);
    },
    compact(session, agent, options = {}): Run {
      const runId = crypto.randomUUID();
      const request = { ...options, session, message: "", summaryOnly: true };
      return direct(runner, runId, options, async ({ client }) => {
        const { tenant } = await keyOf(store, session, options);
        const labels = tenant === null ? options.labels : { ...options.labels, tenant };
        return await start(runner, runId, agent, { ...request, labels }, client);
      });
    },
  };
}

async function keyOf(store: Store, id: string, { user, labels }: SessionOptions): Promise<SessionKey> {
  const key = { id, userId: user ?? null, tenant: tenantOf({ labels }) };
  if (labels) return key;
  const tenant = await store.sessions.onlyTenant(key.userId);
  return tenant === null || await store.sessions.get(key) ? key : { ...key, tenant };
}

function missing(id: string, { labels }: SessionOptions): StoreError {
  const hint = labels ? "" : " Where several tenants have this user, give the label tenant.";
  return new StoreError(`There is no session "${id}" for this user.${hint}`, { code: "not_found" });
}

function actionsIn({ timestamp: time, agent, toolCalls = [] }: Message): SessionAction[] {
  return toolCalls.map((call) => ({
    time,
    agent: agent ?? null,
    tool: call.name,
    arguments: call.arguments,
  }));
}

/** In the latest turn that has any, what the agent said or thought before acting counts for more than its answer. */
function hypothesisIn(transcript: readonly Message[]): string | null {
  const reasoning = ({ content, toolCalls, metadata: { thinking } }: Message): string =>
    (toolCalls && textOf(content).trim()) || (typeof thinking === "string" ? thinking.trim() : "");
  const last = transcript.findLastIndex((each) =>
    each.role === "assistant" && (reasoning(each) || each.content)
  );
  if (last < 0) return null;
  const opening = transcript.findLastIndex(({ role }, index) => index < last && role === "user");
  const turn = transcript.slice(opening + 1, last + 1).filter(({ role }) => role === "assistant");
  const stated = turn.map(reasoning).findLast(Boolean) ?? textOf(transcript[last].content).trim();
  const [line] = stated.split("\n");
  return line.length > LONGEST_HYPOTHESIS ? `${line.slice(0, LONGEST_HYPOTHESIS).toWellFormed()}…` : line;
}
