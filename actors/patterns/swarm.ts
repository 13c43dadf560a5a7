import type { AnyStateMachine } from "xstate";
import { END } from "../../core/team/defaults.ts";
import type { AgentDefinition, SwarmDefinition } from "../../core/team/definition.ts";
import type { Message } from "../../core/data/message.ts";
import type { Frame, StepInput } from "../../core/engine/step.ts";
import { nameOf, stepsOf } from "../../core/team/steps.ts";
import { isTurn } from "../agent/conversation.ts";
import { TRANSFER_KEY } from "../agent/call_result.ts";
import type { Compile } from "../compile.ts";
import { type Ended, keepState, type StateConfig, succeeded, workflowMachine } from "./chart.ts";

const START = ":start";

/** Each member is a state, and a transfer is a transition. */
export function swarmMachine(definition: SwarmDefinition, compile: Compile): AnyStateMachine {
  const members = stepsOf(definition);
  const names = members.map(nameOf);
  const entry = nameOf(definition.entry ?? members[0]);

  const input = ({ context: { state, scope } }: { context: Frame }): StepInput => {
    const peers = members.map((member) => scope.run.team.resolve(member) as AgentDefinition);
    return { state, scope, inherits: { peers } };
  };
  const transfers = names.map((target) => ({
    guard: (ended: Ended) =>
      succeeded(ended) &&
      transferIn(ended.event.output.messages.slice(ended.context.state.messages.length)) === target,
    target,
    actions: keepState,
  }));
  const start: StateConfig = {
    always: names.map((target) => ({
      guard: ({ context }: { context: Frame }) =>
        (lastHolder(context.state.messages, names) ?? entry) === target,
      target,
    })),
  };
  const onDone = [...transfers, { target: END, actions: keepState }];
  const states = names.map((src) => [src, { invoke: { src, id: src, input, onDone } }]);
  const actors = Object.fromEntries(members.map((member) => [nameOf(member), compile(member)]));
  return workflowMachine(definition.name, {
    initial: START,
    states: { [START]: start, ...Object.fromEntries(states) },
    actors,
  });
}

function transferIn(messages: readonly Message[]): unknown {
  return messages.findLast(({ metadata }) => TRANSFER_KEY in metadata)?.metadata[TRANSFER_KEY];
}

/** Who was last given the conversation, or else answered the turn before: a summary may have taken the transfer. */
function lastHolder(messages: readonly Message[], names: readonly string[]): string | undefined {
  const given = transferIn(messages);
  if (typeof given === "string" && names.includes(given)) return given;
  const earlier = messages.slice(0, Math.max(0, messages.findLastIndex(isTurn)));
  return earlier.findLast(({ agent }) => agent !== undefined && names.includes(agent))?.agent;
}
