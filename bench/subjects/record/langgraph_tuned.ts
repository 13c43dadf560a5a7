// Delta mode writes the whole history every 100 updates by default. This turns that off.

import { DeltaValue, MessagesDeltaValue } from "@langchain/langgraph";
import type { Recorded } from "../contract.ts";
import { record as recordWith } from "./langgraph.ts";

export function record(steps: number, dir: string): Promise<Recorded> {
  const { valueSchema, inputSchema, reducer } = MessagesDeltaValue;
  const channel = new DeltaValue(valueSchema, { inputSchema, reducer, snapshotFrequency: 1_000_000 });
  return recordWith(steps, dir, channel);
}
