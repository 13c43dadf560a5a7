import { Annotation, START, StateGraph } from "@langchain/langgraph";

export async function runChain(nodes: number, visit: (index: number) => void): Promise<void> {
  const steps = Array.from(
    { length: nodes },
    (_, index): [string, () => Record<string, never>] => [`n${index}`, () => {
      visit(index);
      return {};
    }],
  );
  const graph = new StateGraph(Annotation.Root({ message: Annotation<string> }))
    .addSequence(steps)
    .addEdge(START, "n0")
    .compile();
  await graph.invoke({ message: "Go" }, { recursionLimit: nodes + 1 });
}
