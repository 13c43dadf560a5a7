import type { Safety } from "../contracts/action.ts";
import type { Command } from "../contracts/command.ts";
import type { ModelReply, ModelRequest } from "../contracts/provider.ts";
import type { Answer, Wait } from "../data/result.ts";
import type { ActionName } from "../journal/entries.ts";
import type { OpenWait } from "../journal/projection.ts";
import type { JsonObject } from "../util/json.ts";
import type { Effect } from "./request.ts";

/** An action that is about to run. */
export interface StagedAction {
  readonly kind: ActionName["kind"];
  readonly key: string;
  readonly name: string;
  /** As the model wrote them. */
  readonly arguments: JsonObject;
  readonly safety: Safety;
  readonly idempotencyKey: string;
}

/** What takes the place of running it. */
export interface StandIn {
  /** What it returns. */
  readonly value?: unknown;
  /** What to record: beside what the value gives, or with no value in its place. */
  readonly result?: object;
}

/** A request that is about to reach a provider. */
export interface StagedRequest {
  readonly key: string;
  readonly model: string;
  readonly request: ModelRequest;
  readonly effect?: Effect;
}

/** Stands in for the world in a run that is only a test, as an eval's is. No plugin hears of such a run. */
export interface Harness {
  /** With nothing, the work really runs. A throw is the work's own failure. */
  standIn(action: StagedAction): StandIn | undefined;
  /** With nothing, the model is really asked. */
  reply(asked: StagedRequest): ModelReply | undefined | Promise<ModelReply | undefined>;
  /** Ends one wait of a run that has nothing else to do. `check` throws where an answer does not fit. */
  endWait(
    waits: readonly OpenWait[],
    check: (wait: Wait, answer: Answer) => Promise<void>,
  ): Command | undefined | Promise<Command | undefined>;
}
