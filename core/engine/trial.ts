import type { Letter } from "../contracts/letter.ts";
import type { ModelReply, ModelRequest } from "../contracts/provider.ts";
import type { Safety } from "../contracts/tool.ts";
import type { Answer, Wait } from "../data/result.ts";
import type { JsonObject } from "../util/json.ts";
import type { EntryData } from "./entries.ts";
import type { Effect } from "./request.ts";
import type { OpenWait } from "./summary.ts";
import type { VariableChanges } from "./variable_changes.ts";

/** A tool's call, a step, a user's effect or an undo that is about to run. */
export interface TrialWork {
  readonly kind: "tool" | "step";
  readonly key: string;
  readonly name: string;
  readonly arguments: JsonObject;
  readonly safety: Safety;
  readonly idempotencyKey: string;
}

/** What takes the place of running it. */
export interface StandIn extends VariableChanges {
  /** What it returns. */
  readonly value?: unknown;
  /** For a step: what to record in place of that. */
  readonly outcome?: EntryData;
}

/** A request that is about to reach a provider. */
export interface TrialRequest {
  readonly key: string;
  readonly model: string;
  readonly request: ModelRequest;
  readonly effect?: Effect;
}

/** Stands in for the world in a run that is only a test, as an eval's is. No plugin hears of such a run. */
export interface Trial {
  /** With nothing, the work really runs. A throw is the work's own failure. */
  standIn(work: TrialWork): StandIn | undefined;
  /** With nothing, the model is really asked. */
  reply(asked: TrialRequest): ModelReply | undefined | Promise<ModelReply | undefined>;
  /** Ends one wait of a run that has nothing else to do. `check` throws where an answer does not fit. */
  endWait(
    waits: readonly OpenWait[],
    check: (wait: Wait, answer: Answer) => Promise<void>,
  ): Letter | undefined | Promise<Letter | undefined>;
}
