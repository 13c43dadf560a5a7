import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";

export async function runChain(nodes: number, visit: (index: number) => void): Promise<void> {
  const schemas = { inputSchema: z.object({}), outputSchema: z.object({}) };
  const options = { validateInputs: false, shouldPersistSnapshot: () => false };
  const workflow = createWorkflow({ id: "chain", ...schemas, options });
  for (let index = 0; index < nodes; index++) {
    const execute = (): Promise<Record<string, never>> => {
      visit(index);
      return Promise.resolve({});
    };
    workflow.then(createStep({ id: `n${index}`, ...schemas, execute }));
  }
  const run = await workflow.commit().createRun();
  const { status } = await run.start({ inputData: {} });
  if (status !== "success") throw new Error(`The workflow ended as ${status}.`);
}
