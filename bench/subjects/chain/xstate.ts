// The floor: a state for each node, which invokes a promise. Nothing is checked or recorded.

import { createActor, createMachine, fromPromise, toPromise } from "xstate";

export async function runChain(nodes: number, visit: (index: number) => void): Promise<void> {
  const states = Array.from({ length: nodes }, (_, index) => {
    const invoke = { src: fromPromise(() => Promise.resolve(visit(index))), onDone: `n${index + 1}` };
    return [`n${index}`, { invoke }];
  });
  const machine = createMachine({
    initial: "n0",
    states: { ...Object.fromEntries(states), [`n${nodes}`]: { type: "final" } },
  });
  await toPromise(createActor(machine).start());
}
