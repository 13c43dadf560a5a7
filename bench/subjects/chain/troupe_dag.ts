import type { AnyStep, Runnable, Troupe } from "../../../mod.ts";
import { runChain as runWith } from "./troupe.ts";

export function runChain(nodes: number, visit: (index: number) => void): Promise<void> {
  return runWith(nodes, visit, dagOf);
}

export function dagOf(troupe: Troupe, steps: AnyStep[]): Runnable {
  const needsOf = (index: number): string[] => index ? [steps[index - 1].name] : [];
  return troupe.dag("chain", steps.map((run, index) => ({ name: run.name, run, needs: needsOf(index) })));
}
