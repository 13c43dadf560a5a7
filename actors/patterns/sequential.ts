import type { AnyStateMachine } from "xstate";
import { END } from "../../core/team/defaults.ts";
import type { SequentialDefinition } from "../../core/team/definition.ts";
import type { Compile } from "../compile.ts";
import { chain, workflowMachine } from "./chart.ts";

export function sequentialMachine({ name, steps }: SequentialDefinition, compile: Compile): AnyStateMachine {
  return workflowMachine(name, chain(steps, compile, END));
}
