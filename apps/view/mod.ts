// What each audience sees of a run. All that leaves for a user is copied here by name, so a field or an event that
// this file does not know stays hidden.
import type {
  Failure,
  Message,
  RunEvent,
  RunInfo,
  RunResult,
  Session,
  ToolCall,
  Troupe,
  TroupeError,
  Wait,
  WaitKind,
} from "../../mod.ts";
import { answererOf, asksTheUser, isOpenToUser } from "../waits.ts";
import { exposesTool } from "./exposed.ts";
import { inPlainWords, isAboutTheRequest } from "./failures.ts";

/**
 * Who is looking. A `user` sees the answers, their questions, and the name and status of each call. An `approver`
 * also sees the calls and questions that wait for a decision. An `operator` sees everything.
 */
export type Audience = "user" | "approver" | "operator";

/** Each method gives what may be shown of its argument. What must be there and is hidden comes empty. */
export interface View {
  result(result: RunResult): RunResult;
  run(run: RunInfo): RunInfo;
  /** Undefined where none of it is shown. It must be given a run's events in their order. */
  event(event: RunEvent): RunEvent | undefined;
  session(session: Session): Session;
  messages(messages: readonly Message[]): readonly Message[];
}

/** Matches the keys of what happens inside a call: a callee's own conversation, or the calls that code makes. */
export const INSIDE_A_CALL: RegExp = /:call#\d+[:/]/;

const same = <Value>(value: Value): Value => value;
const EVERYTHING: View = { result: same, run: same, event: same, session: same, messages: same };

export function viewOf(troupe: Troupe, audience: Audience): View {
  return audience === "operator" ? EVERYTHING : new UserView(troupe, audience === "approver");
}

/** What is said of an error that refuses a request. Where that is not the error itself, the log should have it. */
export function refusalFor(audience: Audience, error: TroupeError): Failure {
  return audience === "operator" || isAboutTheRequest(error) ? error : inPlainWords(error);
}

const CALL_FAILED = "The call failed.";
/** What a wait tells of its call. */
const CALL = ["arguments", "preview", "requestedAt", "expiresAt"] as const;
/** What each kind of wait shows to those who may know what is asked. A signal's name and key are the team's own. */
const ASKED: Readonly<Record<WaitKind, readonly (keyof Wait)[]>> = {
  approval: [...CALL, "earlier", "error", "flow"],
  in_doubt: [...CALL, "earlier", "error"],
  question: ["question", "choices", "schema", "expiresAt"],
  signal: [],
  child: [],
  timer: [],
};

class UserView implements View {
  readonly #troupe: Troupe;
  readonly #isApprover: boolean;
  /** The event that ends a wait does not tell its kind. One whose start was not seen shows the least. */
  readonly #opened = new Map<string, Pick<Wait, "kind" | "of">>();

  /** The tools that the user's own page runs. */
  #clientTools: readonly string[] = [];

  constructor(troupe: Troupe, isApprover: boolean) {
    this.#troupe = troupe;
    this.#isApprover = isApprover;
  }

  result(result: RunResult): RunResult {
    // The last reply of a run that is at work, or broke off, may be a callee's.
    const hasAnswer = result.status === "completed" || result.status === "waiting" || result.stopReason;
    return {
      ...pick(result, "runId", "sessionId", "status", "output", "stopReason", "stepCount", "messageCount"),
      ...pick(result, "toolsUsed", "usage", "ownUsage", "undone", "notUndone"),
      ...hasAnswer ? pick(result, "content", "citations") : { content: "" },
      ...this.#isApprover && pick(result, "mayHaveActed"),
      variables: {},
      waiting: result.waiting.map((wait) => this.#wait(wait)),
      error: result.error && inPlainWords(result.error),
    };
  }

  run(run: RunInfo): RunInfo {
    return {
      ...this.result(run),
      ...pick(run, "name", "userId", "labels", "parent", "replaces"),
      // A child's message is its parent's words, as a hand-off's query is.
      ...!run.parent?.started && pick(run, "message"),
      ...pick(run, "createdAt", "updatedAt", "background", "interrupted"),
    };
  }

  event(event: RunEvent): RunEvent | undefined {
    const fields = this.#fieldsOf(event);
    return fields && { ...pick(event, "type", "runId", "seq", "path", "key", "time"), ...fields } as RunEvent;
  }

  session(session: Session): Session {
    return {
      ...pick(session, "id", "userId", "tenant", "lastRunId", "updatedAt", "contextTokens"),
      // Both are a model's notes, which quote what its tools gave.
      summary: null,
      hypothesis: null,
      messages: this.messages(session.messages),
      transcript: this.messages(session.transcript),
      actions: session.actions.map((action) => ({
        ...pick(action, "time", "agent", "tool"),
        arguments: this.#exposes(action.agent, action.tool) ? action.arguments : {},
      })),
    };
  }

  messages(messages: readonly Message[]): Message[] {
    return messages.flatMap((message): Message[] => {
      const { role, agent, content, toolCalls, toolName = "", isError } = message;
      const shown = { ...pick(message, "id", "timestamp", "role", "agent"), content, metadata: {} };
      switch (role) {
        case "user":
          // One with an agent's name is Troupe's own word to that agent.
          return agent ? [] : [shown];
        case "assistant":
          return [{ ...shown, ...toolCalls && { toolCalls: this.#calls(agent, toolCalls) } }];
        case "tool":
          return [{
            ...shown,
            ...pick(message, "toolCallId", "toolName", "isError"),
            content: this.#exposes(agent, toolName) ? content : isError ? CALL_FAILED : "",
          }];
        default:
          return [];
      }
    });
  }

  #fieldsOf(event: RunEvent): object | undefined {
    const agent = event.path.at(-1);
    const isExposed = "tool" in event && this.#exposes(agent, event.tool);
    switch (event.type) {
      case "run.started":
        this.#clientTools = event.clientTools ?? [];
        return pick(event, "name", "sessionId", "userId", "clientTools");
      case "run.resumed":
        return pick(event, "name");
      case "run.completed":
      case "run.failed":
      case "run.cancelled":
      case "run.waiting":
        return { result: this.result(event.result) };
      case "step.started":
      case "step.completed":
        return pick(event, "kind");
      case "step.failed":
        return { kind: event.kind, error: inPlainWords(event.error) };
      case "text.delta":
        return INSIDE_A_CALL.test(event.key) ? undefined : pick(event, "text");
      case "model.completed":
        if (event.purpose !== "reply" || INSIDE_A_CALL.test(event.key)) return undefined;
        return {
          ...pick(event, "model", "purpose", "text", "citations", "stopReason"),
          ...pick(event, "usage", "costUsd", "durationMs"),
          toolCalls: this.#calls(agent, event.toolCalls),
        };
      case "model.retrying":
        return { ...pick(event, "model", "delayMs"), error: inPlainWords(event.error) };
      case "tool.started":
        return { ...pick(event, "tool", "callId"), arguments: isExposed ? event.arguments : {} };
      case "tool.progress":
        return isExposed ? pick(event, "tool", "callId", "value") : undefined;
      case "tool.completed":
        return { ...pick(event, "tool", "callId", "durationMs"), content: isExposed ? event.content : "" };
      case "tool.failed":
        return {
          ...pick(event, "tool", "callId", "durationMs", "inDoubt"),
          error: { code: event.error.code, message: isExposed ? event.error.message : CALL_FAILED },
        };
      case "handoff.started":
        return {
          ...pick(event, "from", "to", "transfer"),
          query: this.#exposesHandoff(event) ? event.query : "",
        };
      case "handoff.completed":
        return {
          ...pick(event, "from", "to"),
          content: this.#exposesHandoff(event) ? event.content : "",
          error: event.error && inPlainWords(event.error),
        };
      case "approval.requested":
        this.#opened.set(event.id, pick(event, "kind", "of"));
        return this.#wait(event);
      case "approval.resolved": {
        const wait = this.#opened.get(event.id);
        const decides = this.#isApprover && wait !== undefined && answererOf(wait) === "approver";
        return {
          ...pick(event, "id", "tool", "approved", "expired"),
          reason: null,
          by: decides ? event.by : null,
          ...(decides || isExposed) && pick(event, "reason", "arguments"),
          ...wait?.kind === "question" && this.#knowsWhatIsAsked(wait) && pick(event, "value"),
        };
      }
      case "message.received":
        return pick(event, "message");
      case "undo.started":
        return pick(event, "undo", "notUndone");
      case "undo.completed":
        return pick(event, "tool");
    }
  }

  #wait(wait: Wait): Wait {
    const { kind, path, tool } = wait;
    return {
      arguments: {},
      ...pick(wait, "id", "kind", "tool", "path", "callId", "of", "childId"),
      ...wait.callId && this.#exposes(path.at(-1), tool) && pick(wait, ...CALL),
      ...wait.flow && isOpenToUser(wait) && pick(wait, ...CALL, "flow"),
      ...this.#knowsWhatIsAsked(wait) && pick(wait, ...ASKED[kind]),
    } as Wait;
  }

  #knowsWhatIsAsked(wait: Pick<Wait, "kind" | "of">): boolean {
    return this.#isApprover || asksTheUser(wait);
  }

  #calls(agent: string | undefined, calls: readonly ToolCall[]): ToolCall[] {
    return calls.map(({ id, name, arguments: args }) => ({
      id,
      name,
      arguments: this.#exposes(agent, name) ? args : {},
    }));
  }

  #exposesHandoff({ from, to }: { from: string; to: string }): boolean {
    return this.#exposes(from, `handoff_to_${to}`);
  }

  #exposes(agent: string | null | undefined, tool: string): boolean {
    return this.#clientTools.includes(tool) || exposesTool(this.#troupe, agent ?? "", tool);
  }
}

function pick<From extends object, Key extends keyof From>(from: From, ...keys: Key[]): Pick<From, Key> {
  return Object.fromEntries(keys.filter((key) => key in from).map((key) => [key, from[key]])) as Pick<
    From,
    Key
  >;
}
