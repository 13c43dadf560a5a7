import { createTroupe, type Runnable, type StepFunction, type Troupe } from "../../../mod.ts";

export async function runChain(
  nodes: number,
  visit: (index: number) => void,
  build = graphOf,
): Promise<void> {
  await using troupe = await createTroupe({ limits: { maxSteps: nodes } });
  await troupe.run(build(troupe, functionsOf(nodes, visit)), "Go", { onEvent(): void {} }).text();
}

export function graphOf(troupe: Troupe, steps: StepFunction[]): Runnable {
  const edges = steps.slice(1).map((to, index) => ({ from: steps[index], to }));
  return troupe.graph("chain", { entry: steps[0], edges });
}

/** A function's name is its node's. */
export function functionsOf(nodes: number, visit: (index: number) => void): StepFunction[] {
  return Array.from(
    { length: nodes },
    (_, index) => Object.defineProperty(() => visit(index), "name", { value: `n${index}` }),
  );
}
