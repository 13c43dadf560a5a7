import type { ActorLogic, Snapshot } from "xstate";
import { ConfigurationError, TroupeError } from "../../core/data/errors.ts";
import type { Effect, Request } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { EntryData, Recorded } from "../../core/journal/entries.ts";
import { scopeAround } from "./actor_tree.ts";
import { parentOf } from "./internals.ts";

/** An effect, the scope whose key it has, and what its outcome means to the machine. */
export interface Plan<Outcome extends EntryData, Output> {
  readonly scope: Scope;
  readonly effect: Effect<Outcome>;
  conclude(outcome: Recorded<Outcome>): Output;
  /** Makes a failure an output too, unless it gives nothing. */
  recover?(error: TroupeError): Output | undefined;
}

type EffectEvent = { type: "troupe.settled"; outcome: Recorded | TroupeError } | { type: "xstate.stop" };

export type EffectLogic<Input, Output> = ActorLogic<Snapshot<Output>, EffectEvent, Input>;

const LIVE = Symbol("live");

type EffectSnapshot<Output> = Snapshot<Output> & {
  readonly [LIVE]?: { readonly plan: Plan<EntryData, Output>; request?: Request };
};

/**
 * Actor logic for one effect. Unlike a promise actor it settles synchronously, which is what lets a replay deliver a
 * thousand outcomes in order without a turn of the event loop between them. `plan` gets the scope of the step.
 */
export function fromEffect<Input, Outcome extends EntryData, Output>(
  name: string,
  plan: (input: Input, step: Scope) => Plan<Outcome, Output>,
): EffectLogic<Input, Output> {
  const logic: ActorLogic<EffectSnapshot<Output>, EffectEvent, Input> = {
    getInitialSnapshot({ self }, input): EffectSnapshot<Output> {
      const step = scopeAround(self);
      // A machine's child has no run where XState only works out a transition, and is then never started.
      if (!step && !parentOf(self)) throw outsideAnyRun(name);
      const live = step && { plan: plan(input, step) as Plan<EntryData, Output> };
      return { status: "active", output: undefined, error: undefined, [LIVE]: live };
    },
    start({ [LIVE]: live }, { self }): void {
      if (!live) throw outsideAnyRun(name);
      const { scope, effect } = live.plan;
      live.request = scope.ask(effect, (outcome) => self.send({ type: "troupe.settled", outcome }));
    },
    transition(snapshot, event, { defer }): EffectSnapshot<Output> {
      const { plan, request } = snapshot[LIVE] ?? {};
      if (event.type === "xstate.stop") {
        if (request) defer(() => plan!.scope.run.dispatcher.withdraw(request));
        return { status: "stopped", output: undefined, error: undefined };
      }
      if (event.type !== "troupe.settled" || !plan) return snapshot;
      const { outcome } = event;
      if (!(outcome instanceof TroupeError)) {
        return { status: "done", output: plan.conclude(outcome), error: undefined };
      }
      const output = plan.recover?.(outcome);
      if (output !== undefined) return { status: "done", output, error: undefined };
      return { status: "error", output: undefined, error: outcome };
    },
    getPersistedSnapshot: ({ status, output, error }) => ({ status, output, error }) as Snapshot<unknown>,
  };
  return logic;
}

function outsideAnyRun(name: string): ConfigurationError {
  return new ConfigurationError(
    `The effect "${name}" is outside any run. Make its machine a step with troupe.machine().`,
  );
}
