import { type AnyStep, createTroupe, type Runnable, step, type Troupe } from "../../../mod.ts";

export async function runChain(
  nodes: number,
  visit: (index: number) => void,
  build = graphOf,
): Promise<void> {
  await using troupe = await createTroupe({ limits: { maxSteps: nodes } });
  await troupe.run(build(troupe, stepsOf(nodes, visit)), "Go", { onEvent(): void {} }).text();
}

export function graphOf(troupe: Troupe, steps: AnyStep[]): Runnable {
  const edges = steps.slice(1).map((to, index) => ({ from: steps[index], to }));
  return troupe.graph("chain", { entry: steps[0], edges });
}

/** The nodes change nothing outside and say so, as it is the graph that is measured. */
function stepsOf(nodes: number, visit: (index: number) => void): AnyStep[] {
  return Array.from(
    { length: nodes },
    (_, index) => step({ name: `n${index}`, readOnly: true, run: () => visit(index) }),
  );
}
