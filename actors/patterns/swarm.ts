import type { Link, Pattern, PatternChart, Statechart } from "../../core/contracts/pattern.ts";
import type { Message } from "../../core/data/message.ts";
import type { State } from "../../core/data/state.ts";
import { END } from "../../core/team/defaults.ts";
import type { SwarmDefinition } from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import { isTurn, transferIn } from "../agent/window/conversation.ts";
import { checkNamesakes, listed, needsAStep, sum } from "./common.ts";

const START = ":start";

export const swarm: Pattern<SwarmDefinition> = {
  name: "swarm",
  description: "Agents that pass one conversation among themselves.",
  schema: (keys) => ({
    entry: keys.step("Who holds a new conversation. Default: the first member.").optional(),
    steps: keys.steps("The members, which are agents."),
  }),
  links: membersOf,
  bound: (_workflow, costs) => costs.length > 1 ? Infinity : sum(costs),

  /** Any member can transfer to any other. Arrows from the entry say so without one for each pair. */
  chart(workflow): PatternChart {
    const names = membersOf(workflow).map(({ step }) => nameOf(step));
    const from = names.indexOf(entryOf(workflow));
    return {
      edges: names.flatMap((_name, to) => to === from ? [] : [{ from, to, type: "transfer" as const }]),
    };
  },

  check(workflow, checker): void {
    const members = membersOf(workflow);
    needsAStep({ steps: members }, checker);
    checkNamesakes(members, checker);
    for (const { step, path } of members) {
      const member = checker.find(step);
      if (!member || member.type === "agent") continue;
      checker.error(
        path,
        `"${member.name}" is not an agent, as a swarm's members must be. Give a member can_call to reach it.`,
      );
    }
  },

  /** Each member is a state, and a transfer is a transition. */
  machine(workflow, { steps: members, run }): Statechart {
    const always = members.map((target) => ({
      guard: ({ context }: { context: { state: State } }) =>
        (lastHolder(context.state.messages, members) ?? entryOf(workflow)) === target,
      target,
    }));
    const transfers = members.map((target) => ({
      when: (after: State, before: State) =>
        transferIn(after.messages.slice(before.messages.length)) === target,
      target,
    }));
    const states = members.map((member) => [member, run(member, [...transfers, { target: END }])]);
    return { initial: START, states: { [START]: { always }, ...Object.fromEntries(states) } };
  },
};

function membersOf({ entry, steps }: SwarmDefinition): Link[] {
  const isExtra = entry !== undefined && !steps.some((step) => nameOf(step) === nameOf(entry));
  const links = [...isExtra ? [{ step: entry, path: ["entry"] }] : [], ...listed(steps)];
  return links.map((link) => ({ ...link, transfers: true }));
}

function entryOf({ entry, steps }: SwarmDefinition): string {
  return nameOf(entry ?? steps[0]);
}

/** Who was last given the conversation, or else answered the turn before: a summary may have taken the transfer. */
function lastHolder(messages: readonly Message[], names: readonly string[]): string | undefined {
  const given = transferIn(messages);
  if (given !== undefined && names.includes(given)) return given;
  const earlier = messages.slice(0, Math.max(0, messages.findLastIndex(isTurn)));
  return earlier.findLast(({ agent }) => agent !== undefined && names.includes(agent))?.agent;
}
