import type { Pattern } from "../../core/contracts/pattern.ts";
import { code } from "../code/pattern.ts";
import { dag } from "./dag.ts";
import { graph } from "./graph.ts";
import { loop } from "./loop.ts";
import { map } from "./map.ts";
import { parallel } from "./parallel.ts";
import { sequential } from "./sequential.ts";
import { swarm } from "./swarm.ts";
import { wait } from "./wait.ts";

export const BUILTIN_PATTERNS: readonly Pattern[] = [
  sequential,
  parallel,
  loop,
  graph,
  dag,
  swarm,
  map,
  wait,
  code,
];
