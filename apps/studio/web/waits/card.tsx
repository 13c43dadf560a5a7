import type { ComponentChildren, VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { post, route, statusIn } from "../api.ts";
import { formatTime, reveal } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Preview } from "../parts/diff.tsx";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import type { WireWait } from "../wire.ts";
import { CONTROLS, type Responder } from "./controls.tsx";

/** A card takes no click until a person can have seen it. */
const ARMING_MS = 700;

export interface WaitCardProps {
  runId: string;
  wait: WireWait;
  /** What became of it. Without one, it is open. */
  outcome?: string;
  /** Called once the server has taken or refused an answer. */
  onAnswer?(): void;
  /** Whose run it is. */
  children?: ComponentChildren;
}

/** A card keeps its size whatever becomes of it, so that answering it moves no other. */
export function WaitCard({ runId, wait, outcome, onAnswer, children }: WaitCardProps): VNode {
  const { attempt, busy, error } = useAction();
  const [isSent, setSent] = useState(false);
  const [isArmed, setArmed] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);

  async function deliver(path: string, body: object, headers?: Record<string, string>): Promise<void> {
    await post(path, body, headers).finally(onAnswer);
    setSent(true);
  }
  const isSettled = isSent || outcome !== undefined;
  const responder: Responder = {
    wait,
    isOff: !isArmed || busy || isSettled,
    attempt,
    answer: (answer) => deliver(route`runs/${runId}/approvals/${wait.id}`, { ...answer, by: "studio" }),
    // With the wait's id as the key, two tabs send one signal.
    signal: (payload) =>
      deliver(route`runs/${runId}/signals/${wait.signal!}`, { id: wait.id, payload }, {
        "Idempotency-Key": wait.id,
      }),
  };
  const Controls = CONTROLS[wait.kind];
  const cameSecond = statusIn(error) === 409 && outcome !== undefined;

  return (
    <section
      class="approval"
      data-settled={isSettled}
      aria-label={`${wait.kind.replace("_", " ")}: ${wait.tool}`}
    >
      <h3>
        <Icon
          name={wait.kind === "approval" ? "waiting" : wait.kind}
        />
        <Heading wait={wait} />
      </h3>
      {children}
      <Subject wait={wait} />
      <Controls {...responder} />
      <div class="outcome">
        {error && <p role="alert">Your answer did not count. {!cameSecond && error.message}</p>}
        <p aria-live="polite">{outcome ?? (isSent ? "Your answer is recorded." : !error && timesOf(wait))}</p>
      </div>
    </section>
  );
}

function Heading({ wait }: { wait: WireWait }): VNode {
  const who = wait.path.at(-1) ?? "The run";
  const tool = <code>{wait.tool}</code>;
  switch (wait.kind) {
    case "approval":
      return <span>{who} wants to call {tool}</span>;
    case "in_doubt":
      return wait.call_id ? <span>{who} may have called {tool}</span> : <span>{tool} may have run</span>;
    case "question":
      return <span>{who} asks{wait.of && " an approver"}</span>;
    case "signal":
      return (
        <span>
          {who} waits for the signal <code>{wait.signal}</code>
          {wait.signal_key && (
            <>
              {" "}with the key <code>{reveal(wait.signal_key)}</code>
            </>
          )}
        </span>
      );
    case "child":
      return (
        <span>
          {who} waits for its child run <a href={route`#/runs/${wait.child_id!}`}>{wait.tool}</a>
        </span>
      );
    case "timer":
      return <span>{who} waits until {formatTime(wait.expires_at!)}</span>;
  }
}

function Subject({ wait }: { wait: WireWait }): VNode {
  const hasArguments = Object.keys(wait.arguments).length > 0;
  const facts = {
    ...wait.error && { error: wait.error.message },
    ...wait.earlier !== undefined && { "earlier result": wait.earlier },
    ...wait.started_at && { started: formatTime(wait.started_at) },
    ...wait.idempotency_key && { "idempotency key": wait.idempotency_key },
  };
  if (wait.kind === "question") return <p class="verbatim">{reveal(wait.question ?? "")}</p>;
  return (
    <>
      {wait.kind === "in_doubt" && (
        <p>
          {wait.error
            ? "It failed, and may have taken effect."
            : "It started, and nobody knows how it ended."} Look it up where it acts.
        </p>
      )}
      {wait.earlier !== undefined && <p>The run that this was forked from has run it already.</p>}
      {(hasArguments || wait.kind === "approval") && <Fields values={wait.arguments} />}
      {Object.keys(facts).length > 0 && <Fields values={facts} />}
      {wait.preview && wait.preview !== wait.error?.message && <Preview text={wait.preview} />}
    </>
  );
}

function timesOf({ kind, requested_at: since, expires_at: until }: WireWait): string {
  const expiry = until && kind !== "timer" ? ` It expires ${formatTime(until)}.` : "";
  return `${since ? `Waiting since ${formatTime(since)}.` : ""}${expiry}`;
}
