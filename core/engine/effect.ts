import type { ActorLogic, AnyActorRef, Snapshot } from "xstate";
import { TroupeError } from "../data/errors.ts";
import type { EntryData, Recorded } from "./entries.ts";
import type { Action, Effect, Question, Request } from "./request.ts";
import type { Scope } from "./scope.ts";

/** An effect, and the scope whose key it has. */
export type Planned<Outcome extends EntryData> =
  & { readonly scope: Scope }
  & (Omit<Action<Outcome>, "key" | "path"> | Omit<Question<Outcome>, "key" | "path">);

type EffectEvent = { type: "troupe.settled"; outcome: Recorded | TroupeError } | { type: "xstate.stop" };

type EffectSnapshot<Input, Output> = Snapshot<Output> & {
  readonly input: Input;
  readonly planned: Planned<EntryData>;
  readonly sent: { request?: Request };
};

export type EffectLogic<Input, Output> = ActorLogic<Snapshot<Output>, EffectEvent, Input>;

/**
 * Actor logic for one effect. Unlike a promise actor it settles synchronously, which is what lets a replay
 * deliver a thousand outcomes in order without a turn of the event loop between them. With `recover`, a failure is
 * an output too.
 */
export function fromEffect<Input, Outcome extends EntryData, Output = Recorded<Outcome>>(
  plan: (input: Input, self: AnyActorRef) => Planned<Outcome>,
  conclude: (outcome: Recorded<Outcome>, input: Input) => Output = (outcome) => outcome as Output,
  recover?: (error: TroupeError, input: Input) => Output,
): EffectLogic<Input, Output> {
  const logic: ActorLogic<EffectSnapshot<Input, Output>, EffectEvent, Input> = {
    getInitialSnapshot: ({ self }, input) => (
      { status: "active", output: undefined, error: undefined, input, planned: plan(input, self), sent: {} }
    ),
    start({ planned, sent }, { self }): void {
      const { run, key, path } = planned.scope;
      const effect: Effect = { key, path, ...planned };
      sent.request = run.dispatcher.ask(effect, (outcome) => self.send({ type: "troupe.settled", outcome }));
    },
    transition(snapshot, event): EffectSnapshot<Input, Output> {
      const { input, planned, sent } = snapshot;
      if (event.type === "xstate.stop") {
        if (sent.request) planned.scope.run.dispatcher.withdraw(sent.request);
        return { status: "stopped", output: undefined, error: undefined, input, planned, sent };
      }
      if (event.type !== "troupe.settled") return snapshot;
      const { outcome } = event;
      if (outcome instanceof TroupeError && !recover) {
        return { status: "error", output: undefined, error: outcome, input, planned, sent };
      }
      const output = outcome instanceof TroupeError
        ? recover!(outcome, input)
        : conclude(outcome as Recorded<Outcome>, input);
      return { status: "done", output, error: undefined, input, planned, sent };
    },
    getPersistedSnapshot: ({ status, output, error }) => ({ status, output, error }) as Snapshot<unknown>,
  };
  return logic as unknown as EffectLogic<Input, Output>;
}
