import type { VNode } from "preact";
import type { Wait, WaitContext } from "../../../../mod.ts";
import { get, isUnconfirmed, route } from "../api.ts";
import { formatTime, reveal } from "../format.ts";
import { Preview } from "../parts/diff.tsx";
import { Fields } from "../parts/fields.tsx";
import { visitor } from "../visitor.ts";

export const NO_CONTEXT: WaitContext = { untrusted: [] };

/** A call's arguments say what it is about, unless untrusted text holds it. Only operators may see more. */
export function hasContext({ kind, callId, flow }: Wait): boolean {
  return visitor().operator && kind !== "timer" && kind !== "child" && (!callId || flow !== undefined);
}

/** A wait that has ended, or whose step the team no longer has, is shown without. */
export async function loadContext(runId: string, wait: Wait): Promise<WaitContext> {
  if (!hasContext(wait)) return NO_CONTEXT;
  return await get<WaitContext>(route`runs/${runId}/waits/${wait.id}`).catch((error) => {
    if (isUnconfirmed(error)) throw error;
    return NO_CONTEXT;
  });
}

export function Heading({ wait }: { wait: Wait }): VNode {
  const who = wait.path.at(-1) ?? "The run";
  const tool = <code>{wait.tool}</code>;
  switch (wait.kind) {
    case "approval":
      return <span>{who} wants to call {tool}</span>;
    case "in_doubt":
      return wait.callId ? <span>{who} may have called {tool}</span> : <span>{tool} may have run</span>;
    case "question":
      return <span>{who} asks{wait.of === "approver" && " an approver"}</span>;
    case "signal":
      return (
        <span>
          {who} waits for the signal <code>{wait.signal}</code>
          {wait.signalKey && (
            <>
              {" "}with the key <code>{reveal(wait.signalKey)}</code>
            </>
          )}
        </span>
      );
    case "child":
      return (
        <span>
          {who} waits for its child run <a href={route`#/runs/${wait.childId!}`}>{wait.tool}</a>
        </span>
      );
    case "timer":
      return wait.provider
        ? (
          <span>
            {who} waits for the provider <code>{wait.provider}</code>
          </span>
        )
        : <span>{who} waits until {formatTime(wait.expiresAt!)}</span>;
  }
}

/** All that a person should read before they answer. */
export function Subject({ wait, context: { step, untrusted } }: { wait: Wait; context: WaitContext }): VNode {
  const hasArguments = Object.keys(wait.arguments).length > 0;
  // To others, a call whose arguments are kept from them looks like one that has none.
  const seesArguments = visitor().operator || visitor().canApprove;
  const facts = {
    ...wait.error && { error: wait.error.message },
    ...wait.earlier !== undefined && { "earlier result": wait.earlier },
    ...wait.startedAt && { started: formatTime(wait.startedAt) },
    ...wait.idempotencyKey && { "idempotency key": wait.idempotencyKey },
  };
  return (
    <>
      {wait.question && <p class="verbatim">{reveal(wait.question)}</p>}
      {wait.reason && <p>{wait.reason} The run goes on by itself once the provider is back.</p>}
      {wait.kind === "in_doubt" && (
        <p>
          {wait.error
            ? "It failed, and may have taken effect."
            : "It started, and nobody knows how it ended."}
          {" Look it up where it acts."}
        </p>
      )}
      <Repeat wait={wait} />
      {wait.kind !== "question" && (hasArguments || wait.kind === "approval" && !step && seesArguments) && (
        <Fields values={wait.arguments} />
      )}
      {step && Object.keys(step.variables).length > 0 && (
        <section class="behind" aria-label="Its variables" tabIndex={0}>
          <Fields values={step.variables} />
        </section>
      )}
      {Object.keys(facts).length > 0 && <Fields values={facts} />}
      {wait.preview && wait.preview !== wait.error?.message && <Preview text={wait.preview} />}
      {wait.flow && <Held flow={wait.flow} texts={untrusted} />}
    </>
  );
}

/** A run's own user is not shown `earlier`. What they may answer is held by untrusted text, or else by a replaced turn. */
function Repeat({ wait: { kind, earlier, of, flow } }: { wait: Wait }): VNode | null {
  const isReplaced = of === "user" && (earlier !== undefined || !flow);
  if (!isReplaced && earlier === undefined) return null;
  return (
    <p class="caution">
      {isReplaced ? "A turn that was replaced" : "An earlier run"} has done this already.
      {kind === "approval" && " If you approve, it is done again."}
    </p>
  );
}

function Held({ flow, texts }: { flow: NonNullable<Wait["flow"]>; texts: WaitContext["untrusted"] }): VNode {
  return (
    <>
      <p class="caution">
        The model chose this call after it had read untrusted text from {flow.untrusted.join(", ")}.
        {flow.private.length > 0 && ` It has also read private text from ${flow.private.join(", ")}.`}
      </p>
      {texts.length > 0 && (
        <section class="behind" aria-label="Untrusted text" tabIndex={0}>
          {texts.toReversed().map(({ source, arguments: args, text }, index) => (
            <figure key={index}>
              <figcaption>
                <code>{source}{args && reveal(`(${JSON.stringify(args)})`)}</code>
              </figcaption>
              <blockquote class="verbatim">{reveal(text)}</blockquote>
            </figure>
          ))}
        </section>
      )}
    </>
  );
}
