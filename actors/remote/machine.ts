import { type AnyStateMachine, assign, setup } from "xstate";
import { partsOf, textOf } from "../../core/data/message.ts";
import { failed, type State } from "../../core/data/state.ts";
import type { ActionCompleted } from "../../core/engine/action.ts";
import type { Completed, Recorded } from "../../core/journal/entries.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { messageAt } from "../agent/context.ts";
import { fromEffect } from "../xstate/effect_logic.ts";
import type { StepInput } from "../xstate/step_logic.ts";
import { askEffect } from "./ask.ts";
import { type Followed, followEffect } from "./follow.ts";
import { remoteAgentOf } from "./link.ts";
import { sendEffect } from "./send.ts";
import type { Outgoing, RemoteTask } from "./task.ts";

/** The key in a reply's metadata that has the other server's name for the conversation. */
const CONTEXT_KEY = "a2a_context_id";

interface Context {
  readonly name: string;
  readonly state: State;
  /** The message to send next. */
  readonly outgoing: Outgoing;
  readonly task?: RemoteTask;
  /** The `statusId` of the question that was answered last. */
  readonly answered?: string;
}

type Changes = Partial<Context>;

const send = fromEffect<Context, ActionCompleted<RemoteTask>, Changes>("a2a", ({ outgoing }, step) => {
  step.inherited.steps.take();
  const scope = step.next("adapter");
  return {
    scope,
    effect: sendEffect(scope, outgoing),
    conclude: ({ data: { result: task } }) =>
      task.refusal === undefined ? { task } : { task, answered: undefined },
  };
});

const follow = fromEffect<Context, Completed<Followed>, Changes>("a2a", ({ state, task, answered }, step) => {
  const scope = step.next("task");
  return {
    scope,
    effect: followEffect(scope, task!, answered),
    conclude(entry): Changes {
      const task = entry.data.result;
      return task.state === "completed"
        ? { task, state: withReply(remoteAgentOf(step), state, entry) }
        : { task };
    },
  };
});

const ask = fromEffect<Context, Completed<Outgoing>, Changes>("a2a", ({ task }, step) => {
  const scope = step.next("question");
  return {
    scope,
    effect: askEffect(scope, task!),
    conclude: ({ data }) => ({ outgoing: data.result, answered: task!.statusId }),
  };
});

const remoteSetup = setup({
  types: {} as { input: StepInput; context: Context; output: State },
  actors: { send, follow, ask },
  guards: { isAsking: ({ event }) => changesIn(event).task!.state === "asking" },
  actions: {
    update: assign(({ event }) => changesIn(event)),
    keepError: assign({
      state: ({ context: { state, name }, event }) => failed(state, Object(event).error, { path: [name] }),
    }),
  },
});

const input = ({ context }: { context: Context }): Context => context;
const onError = { target: "ended", actions: "keepError" } as const;

/** An agent on another server: send it the message, follow its task, and put each of its questions to a person. */
export function remoteMachine({ name }: AgentDefinition): AnyStateMachine {
  return remoteSetup.createMachine({
    id: name,
    context: ({ input: { state } }) => ({ name, state, outgoing: openingOf(name, state) }),
    initial: "sending",
    states: {
      sending: {
        invoke: { src: "send", input, onDone: { target: "following", actions: "update" }, onError },
      },
      following: {
        invoke: {
          src: "follow",
          input,
          onDone: [{ guard: "isAsking", target: "waiting", actions: "update" }, {
            target: "ended",
            actions: "update",
          }],
          onError,
        },
      },
      waiting: { invoke: { src: "ask", input, onDone: { target: "sending", actions: "update" }, onError } },
      ended: { type: "final" },
    },
    output: ({ context }) => context.state,
  });
}

/** Only the user's latest message leaves, and the last answer since. The other server keeps its own history. */
function openingOf(name: string, { messages, input }: State): Outgoing {
  const at = messages.findLastIndex(({ role, agent }) => role === "user" && !agent);
  const answer = messages.slice(at + 1).findLast(({ role, toolCalls }) => role === "assistant" && !toolCalls);
  const own = messages.findLast(({ agent, metadata }) => agent === name && metadata[CONTEXT_KEY]);
  return {
    parts: [
      ...partsOf(messages[at]?.content ?? input),
      ...answer ? partsOf(`${answer.agent ?? "An agent"} answered: ${textOf(answer.content)}`) : [],
    ],
    contextId: own?.metadata[CONTEXT_KEY] as string | undefined,
  };
}

function withReply(
  { name, outputKey }: AgentDefinition,
  state: State,
  entry: Recorded<Completed<Followed>>,
): State {
  const { text, output = null, contextId } = entry.data.result;
  const metadata = contextId ? { [CONTEXT_KEY]: contextId } : undefined;
  return state.with({
    messages: [
      ...state.messages,
      messageAt(state, entry, { role: "assistant", content: text, agent: name, metadata }),
    ],
    ...outputKey !== undefined && { variables: { ...state.variables, [outputKey]: output ?? text } },
    content: text,
    output,
    stopReason: "end_turn",
    stepCount: state.stepCount + 1,
  });
}

function changesIn(event: object): Changes {
  return (event as { output: Changes }).output;
}
