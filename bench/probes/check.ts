// `check` on a graph or a DAG that is a chain of agents.

import process from "node:process";
import { createTroupe } from "../../mod.ts";
import { type Cost, report, timed, verify } from "../harness/cost.ts";
import { WARM_UP_STEPS } from "../harness/job.ts";

const [kind, count] = process.argv.slice(2);

async function checkChain(nodes: number): Promise<Cost> {
  await using troupe = await createTroupe({ limits: { maxSteps: nodes } });
  const names = Array.from({ length: nodes }, (_, index) => `n${index}`);
  for (const name of names) {
    troupe.agent({ name, model: "local/rules", maxIterations: 1 });
  }
  if (kind === "graph") {
    troupe.graph("chain", {
      entry: names[0],
      edges: names.slice(1).map((to, index) => ({ from: names[index], to })),
    });
  } else {
    troupe.dag(
      "chain",
      names.map((name, index) => ({
        name,
        run: name,
        needs: index ? [names[index - 1]] : [],
      })),
    );
  }
  return await timed(async () => {
    const { errors, bounds } = await troupe.check();
    verify("The first error", errors[0]?.message, undefined);
    verify("Whether the bound covers every node", Number(bounds.chain.modelCalls) >= nodes, true);
  });
}

await checkChain(WARM_UP_STEPS);
report(await checkChain(Number(count)));
