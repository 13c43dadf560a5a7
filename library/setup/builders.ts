import type { AgentDefinition, Untyped } from "../../core/contracts/tool.ts";
import type { Definition } from "../../core/team/definition.ts";
import type { Builders } from "../api/builders.ts";

export function buildersOf(declare: (definition: Definition) => Untyped): Builders {
  return {
    agent: (definition) => declare({ ...definition, type: "agent" } as AgentDefinition),
    sequential: (name, steps, options) => declare({ ...options, type: "sequential", name, steps }),
    parallel: (name, steps, options) => declare({ ...options, type: "parallel", name, steps }),
    loop: (name, steps, options) => declare({ ...options, type: "loop", name, steps }),
    graph: (name, options) => declare({ ...options, type: "graph", name }),
    dag: (name, steps, options) => declare({ ...options, type: "dag", name, steps }),
    swarm: (name, steps, options) => declare({ ...options, type: "swarm", name, steps }),
    map: (name, options) => declare({ ...options, type: "map", name }),
    wait: (name, options) => declare({ ...options, type: "wait", name }),
    workflow: (definition: object) => declare(definition as unknown as Definition),
    machine: (name, logic) => declare({ type: "machine", name, logic }),
  };
}
