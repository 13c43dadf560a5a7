import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Wait, WaitContext } from "../../../../mod.ts";
import { isUnconfirmed, post, route, statusIn } from "../api.ts";
import { formatTime } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import type { Resolution } from "../run/span.ts";
import { signature } from "../visitor.ts";
import { CONTROLS, type Given } from "./controls.tsx";
import type { Outcome } from "./outcome.ts";
import { Heading, Subject } from "./subject.tsx";

/** A card takes no click until a person can have seen it. */
const ARMING_MS = 700;
const NO_REPLY =
  "No reply came, so your answer may have arrived. This card will tell. It is safe to answer again.";

export interface WaitCardProps {
  runId: string;
  wait: Wait;
  context: WaitContext;
  /** What became of it. Without one, it is open. */
  outcome?: Outcome;
  /** Called once an answer has been sent, whatever came back. */
  onAnswer?(): void;
  /** Whose run it is. */
  children?: ComponentChildren;
}

/** An answer that has left the page. With an `error`, only the run's record can tell whether it counted. */
interface Sent {
  readonly given: Given;
  readonly error?: Error;
}

/** A card keeps its size whatever becomes of it, so that answering it moves no other. */
export function WaitCard({ runId, wait, context, outcome, onAnswer, children }: WaitCardProps): VNode {
  const { attempt, busy, error } = useAction();
  const [sent, setSent] = useState<Sent | undefined>(undefined);
  const isArmed = useArmed();

  async function answer(given: Given): Promise<void> {
    const error = await deliver(runId, wait, given).then(() => undefined, (error: Error) => error);
    onAnswer?.();
    // A conflict may be with this very answer, where a first reply was lost.
    if (error && !isUnconfirmed(error) && statusIn(error) !== 409) throw error;
    setSent({ given, error });
  }
  const isTaken = sent !== undefined && !sent.error;
  const isSettled = isTaken || outcome !== undefined;
  const Controls = CONTROLS[wait.kind];
  const alert = error
    ? `Your answer did not count. ${error.message}`
    : sent && troubleWith(sent, wait, outcome);

  return (
    <section
      class="approval"
      data-settled={isSettled}
      aria-label={`${wait.kind.replace("_", " ")}: ${wait.tool}`}
    >
      <h3>
        <Icon name={wait.kind === "approval" ? "waiting" : wait.kind} />
        <Heading wait={wait} />
      </h3>
      {children}
      <Subject wait={wait} context={context} />
      <Controls wait={wait} isOff={!isArmed || busy || isSettled} attempt={attempt} answer={answer} />
      <div class="outcome">
        {alert && <p role="alert">{alert}</p>}
        <p aria-live="polite">
          {outcome?.words ?? (isTaken ? "The server has your answer." : !alert && timesOf(wait))}
        </p>
      </div>
    </section>
  );
}

export function useArmed(): boolean {
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);
  return isArmed;
}

function deliver(runId: string, { id, kind, signal }: Wait, given: Given): Promise<unknown> {
  return kind === "signal"
    ? post(route`runs/${runId}/signals/${signal}`, { id, payload: given.value })
    : post(route`runs/${runId}/approvals/${id}`, { ...given, by: signature() });
}

/** An answer that the server took counts. A signal that it took can still lose to another, or to its timeout. */
function troubleWith(
  { given, error }: Sent,
  { kind }: Wait,
  outcome: Outcome | undefined,
): string | undefined {
  if (!error && kind !== "signal") return undefined;
  if (outcome) {
    return outcome.answer && !isSame(given, outcome.answer) ? "Your answer did not count." : undefined;
  }
  return isUnconfirmed(error) ? NO_REPLY : error?.message;
}

function isSame(given: Given, recorded: Resolution): boolean {
  const gist = ({ approved, value, arguments: args }: Given | Resolution): string =>
    JSON.stringify([approved, value, args]);
  return !recorded.expired && gist(given) === gist(recorded);
}

function timesOf({ kind, failsAt, requestedAt: since, expiresAt: until }: Wait): string {
  if (failsAt) return `If the outage lasts, the run fails ${formatTime(failsAt)}.`;
  const expiry = until && kind !== "timer" ? ` It expires ${formatTime(until)}.` : "";
  return `${since ? `Waiting since ${formatTime(since)}.` : ""}${expiry}`;
}
