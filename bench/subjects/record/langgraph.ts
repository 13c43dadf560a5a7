// Delta mode, plain functions as nodes, and checkpoints in memory: LangGraph pays for no model class, no
// validation of arguments, no disk and no index.

import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { END, MemorySaver, MessagesDeltaValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { lookup, TOOL } from "../../task.ts";
import type { Recorded } from "../contract.ts";

export async function record(steps: number, _dir: string, channel = MessagesDeltaValue): Promise<Recorded> {
  const checkpointer = new MemorySaver();
  const graph = new StateGraph(new StateSchema({ messages: channel }))
    .addNode("model", ({ messages }) => {
      const item = (messages.length - 1) / 2;
      const tool_calls = item < steps - 1 ? [{ id: `call_${item}`, name: TOOL.name, args: { item } }] : [];
      return {
        messages: [
          new AIMessage({
            content: tool_calls.length ? "" : "Done",
            tool_calls,
          }),
        ],
      };
    })
    .addNode("tools", ({ messages }) => {
      const [{ id, args }] = (messages.at(-1) as AIMessage).tool_calls!;
      return { messages: [new ToolMessage(lookup(args as { item: number }), id!)] };
    })
    .addEdge(START, "model")
    .addConditionalEdges("model", ({ messages }) => messages.at(-1)!.content ? END : "tools")
    .addEdge("tools", "model")
    .compile({ checkpointer });

  const { messages } = await graph.invoke({ messages: [new HumanMessage("Go")] }, {
    configurable: { thread_id: "run" },
    recursionLimit: 2 * steps + 1,
  });
  return {
    answer: messages.at(-1)!.text,
    results: messages.filter(({ type }) => type === "tool").length,
    bytes: () => serialisedBytes([checkpointer.storage, checkpointer.writes]),
  };
}

/** The checkpoints and writes themselves, without their keys. */
function serialisedBytes(value: unknown): number {
  if (value instanceof Uint8Array) return value.length;
  if (typeof value !== "object" || !value) return 0;
  return Object.values(value).reduce((sum: number, each) => sum + serialisedBytes(each), 0);
}
