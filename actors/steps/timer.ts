import type { AnyActorRef } from "xstate";
import { TroupeError } from "../../core/data/errors.ts";
import type { Effect, Request } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { type Duration, timeAfter } from "../../core/util/duration.ts";
import { sleep } from "../../core/util/time.ts";
import type { TimerService } from "../xstate/internals.ts";

type Elapsed = Completed<Record<never, never>>;

/** A shorter delay in a user's machine or function is part of its work, and not worth leaving the process for. */
const SHORTEST_WAIT_MS = 1000;

export function timerEffect(scope: Scope, duration: Duration): Effect<Elapsed> {
  return {
    perform: () =>
      answeredWaits(scope).length
        ? completed({})
        : waitFor(scope, { kind: "timer", tool: scope.path.at(-1)!, expiresAt: timeAfter(duration) }),
  };
}

export function delayEffect(scope: Scope, ms: number): Effect<Elapsed> {
  return ms >= SHORTEST_WAIT_MS
    ? timerEffect(scope, ms)
    : { perform: (abort) => sleep(ms, abort.signal).then(() => completed({})) };
}

/** Makes each `after` and each delayed event of a user's machine an effect of its step. */
export function durableTimers(step: Scope, keepsProcess: () => boolean): TimerService {
  const pending = new Map<AnyActorRef, Map<unknown, Request>>();
  const cancel = (source: AnyActorRef, id: unknown): void => {
    const request = pending.get(source)?.get(id);
    pending.get(source)?.delete(id);
    if (request) step.run.dispatcher.withdraw(request);
  };
  return {
    schedule(source, target, event, delay, id): void {
      const scope = step.next("xstate.after");
      const { perform } = delayEffect(scope, delay);
      const timers = pending.get(source) ?? new Map();
      const name = id ?? scope.key;
      const request = scope.ask({ perform, keepsProcess, skippable: true }, (outcome) => {
        timers.delete(name);
        if (!(outcome instanceof TroupeError)) target.send(event);
      });
      pending.set(source, timers.set(name, request));
    },
    cancel,
    cancelAll(source): void {
      for (const id of pending.get(source)?.keys() ?? []) cancel(source, id);
      pending.delete(source);
    },
  };
}
