import type { SessionRecord } from "../contracts/store.ts";
import { joinMarks, type Marks, marksOfContent } from "../data/marks.ts";
import { type Content, textOf } from "../data/message.ts";
import { State } from "../data/state.ts";
import { tenantOf } from "../data/tenant.ts";
import { type Completed, completed, type LaterAction } from "../journal/entries.ts";
import { askForMarks, marksOfCalls, marksOfConversation } from "../team/past_marks.ts";
import { sessionBefore } from "./replaced_turns.ts";
import type { Effect } from "./request.ts";
import type { Scope } from "./scope.ts";

/** What a run takes from its session. */
export type History = Pick<SessionRecord, "summary" | "messages" | "doubts" | "marks" | "replaced"> & {
  readonly lastRunId: string | null;
  /** What the turns that it replaces have done. */
  readonly later?: readonly LaterAction[];
};

export const NO_HISTORY: History = { summary: null, messages: [], lastRunId: null };

/** Reading the session is an effect, so that the record holds all that the run saw. */
export function readSession({ run }: Scope, id: string): Effect<Completed<History>> {
  return {
    async perform(abort): Promise<Completed<History>> {
      const key = { id, userId: run.userId, tenant: tenantOf(run.subject) };
      const session = await run.store.sessions.get(key);
      if (!session) return completed(NO_HISTORY);
      const { summary, messages, lastRunId, doubts, replaced } = session;
      // A tool may have been marked since it was called.
      const marks = session.marks
        ? joinMarks(session.marks, marksOfCalls(run.team, messages))
        : await askForMarks(run.team, await run.store.sessions.transcript(key), abort.signal);
      const { replaces } = run.input;
      const before = replaces !== undefined && await sessionBefore(run.store, session, replaces);
      const kept = { marks, ...doubts?.length && { doubts }, ...replaced && { replaced } };
      return completed({ summary, messages, lastRunId, ...kept, ...before });
    },
  };
}

export function initialState(scope: Scope, history: History): State {
  const { id, input: { message, messages = [], variables, labels, marks }, limits, startedAt, team } =
    scope.run;
  const earlier = history.marks ?? marksOfConversation(team, history.messages);
  const asked = message.length
    ? [scope.message({ role: "user", content: message, timestamp: startedAt })]
    : [];
  const latest = message.length ? message : messages.findLast(({ role }) => role === "user")?.content ?? "";
  return new State({
    id,
    messages: [...history.messages, ...messages, ...asked],
    variables,
    labels,
    marks: [marks, marksOfContent(message)].reduce<Marks>(joinMarks, earlier),
    maxSteps: limits.maxSteps,
    createdAt: startedAt,
    input: textOf(latest),
    compaction: { summary: history.summary, keptFrom: 0, stubbedBefore: 0 },
  });
}

/** A fresh conversation that opens with `content`, and keeps the variables and the marks. `scope` gives the message its id. */
export function startOver(
  state: State,
  scope: Scope,
  content: Content,
  timestamp: string = state.updatedAt,
): State {
  const { id, variables, labels, maxSteps, createdAt } = state;
  const messages = content.length ? [scope.message({ role: "user", content, timestamp })] : [];
  const marks = joinMarks(state.marks, marksOfContent(content));
  return new State({ id, variables, labels, marks, maxSteps, createdAt, messages, input: textOf(content) });
}
