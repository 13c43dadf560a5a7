import type { ComponentType, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Wait } from "../../../../mod.ts";
import { reveal } from "../format.ts";
import { jsonOrText } from "../../../json.ts";
import { parseJson, parseObject } from "../json.ts";
import { Action } from "../parts/button.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { TextArea, TextField } from "../parts/inputs.tsx";
import { SchemaForm } from "./form.tsx";

/** What a person has said to a wait. A signal is a yes, with its payload as the value. */
export interface Given {
  readonly approved: boolean;
  readonly reason?: string;
  readonly arguments?: object;
  readonly value?: unknown;
}

/** What the controls of a card answer through. */
export interface Responder {
  wait: Wait;
  isOff: boolean;
  /** Shows a failure on the card. */
  attempt(work: () => Promise<unknown>): void;
  answer(answer: Given): Promise<void>;
}

export const CONTROLS: Readonly<Record<Wait["kind"], ComponentType<Responder>>> = {
  approval: ApprovalControls,
  in_doubt: DoubtControls,
  question: QuestionControls,
  signal: SignalControls,
  child: () => null,
  timer: () => null,
};

function ApprovalControls({ wait, isOff, attempt, answer }: Responder): VNode {
  const [reason, setReason] = useState("");
  const [edited, setEdited] = useState<string | undefined>(undefined);
  const decide = (approved: boolean, changed?: object): Promise<void> =>
    answer({ approved, reason: reason.trim() || undefined, arguments: changed });
  // Hidden characters become JSON's escapes, so that they are seen and mean the same.
  const escaped = JSON.stringify(wait.arguments, null, 2).replace(
    /\p{Cf}/gu,
    (hidden) =>
      hidden.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join(""),
  );
  return (
    <div class="controls">
      {/* It has a line of its own, so that a finger that misses it does not approve a repeat. */}
      {wait.earlier !== undefined && (
        <p class="apart">
          <Action
            isOff={isOff}
            onPress={() => attempt(() => answer({ approved: true, value: wait.earlier }))}
          >
            Keep the earlier result
          </Action>
        </p>
      )}
      <TextField label="Reason" placeholder="Reason (optional)" value={reason} onChange={setReason} />
      <Action isOff={isOff} onPress={() => setEdited(escaped)}>Edit</Action>
      <Action isOff={isOff} onPress={() => attempt(() => decide(false))}>Deny</Action>
      <Action isOff={isOff} isPrimary onPress={() => attempt(() => decide(true))}>Approve</Action>
      {edited !== undefined && (
        <Dialog
          title={`Edit the call of ${wait.tool}`}
          actions={{ "Approve as edited": () => decide(true, parseObject(edited, "The arguments")) }}
          onClose={() => setEdited(undefined)}
        >
          <p>The tool runs with these arguments, and the model is told so.</p>
          <TextArea label="Arguments as JSON" rows={8} value={edited} onChange={setEdited} />
        </Dialog>
      )}
    </div>
  );
}

function DoubtControls({ wait, isOff, attempt, answer }: Responder): VNode {
  const [result, setResult] = useState<string | undefined>(undefined);
  const isCall = Boolean(wait.callId);
  const ifDenied = isCall ? "The model is told so, and may call it anew." : "The step fails.";
  // The server refuses null for work that has an undo, as that needs the real result.
  const valueOf = (text: string): unknown => text.trim() ? jsonOrText(text.trim()) : null;
  return (
    <div class="choices">
      <Action isOff={isOff} onPress={() => setResult("")}>It did happen</Action>
      <span>
        {wait.undoing
          ? "It is undone, from the result that you give."
          : "The run goes on with the result that you give."}
      </span>
      <Action isOff={isOff} onPress={() => attempt(() => answer({ approved: false }))}>
        It did not happen
      </Action>
      <span>{wait.undoing ? "There is nothing to undo." : ifDenied}</span>
      {!wait.undoing && (
        <>
          <Action isOff={isOff} onPress={() => attempt(() => answer({ approved: true }))}>
            Run it again
          </Action>
          <span>With the same key. If it did happen, it may happen twice.</span>
        </>
      )}
      {result !== undefined && (
        <Dialog
          title={`${wait.tool} did happen`}
          actions={{ "Go on with this": () => answer({ approved: true, value: valueOf(result) }) }}
          onClose={() => setResult(undefined)}
        >
          <p>
            {isCall
              ? "What did it return? Give it as text or JSON. The model gets it as the result."
              : "What did it return, as JSON? For most steps, that is the variables that it set."}
          </p>
          <TextArea
            label="Result"
            placeholder="It may stay empty, unless an undo needs it"
            value={result}
            onChange={setResult}
          />
        </Dialog>
      )}
    </div>
  );
}

function QuestionControls({ wait: { choices = [], schema }, isOff, attempt, answer }: Responder): VNode {
  const [text, setText] = useState("");
  const isBlank = !text.trim();
  const give = (read: () => unknown): void => attempt(() => answer({ approved: true, value: read() }));
  const decline = (
    <Action isOff={isOff} onPress={() => attempt(() => answer({ approved: false }))}>Decline</Action>
  );
  return (
    <>
      {choices.length > 0 && (
        <div class="controls offered">
          {choices.map((value) => (
            <Action key={value} isOff={isOff} onPress={() => give(() => value)}>{reveal(value)}</Action>
          ))}
        </div>
      )}
      {schema
        ? (
          <SchemaForm schema={schema} label="Answer" verb="Answer" isOff={isOff} onSubmit={give}>
            {decline}
          </SchemaForm>
        )
        : (
          <div class="controls">
            <TextField
              label="Answer"
              placeholder="Your answer"
              value={text}
              onChange={setText}
              onEnter={isOff || isBlank ? undefined : () => give(() => text)}
            />
            {decline}
            <Action isOff={isOff || isBlank} isPrimary onPress={() => give(() => text)}>Answer</Action>
          </div>
        )}
    </>
  );
}

function SignalControls({ wait: { schema }, isOff, attempt, answer }: Responder): VNode {
  const [text, setText] = useState("");
  const send = (read: () => unknown): void =>
    attempt(() => answer({ approved: true, value: read() ?? null }));
  if (schema) {
    return (
      <SchemaForm schema={schema} label="Payload" verb="Send the signal" isOff={isOff} onSubmit={send} />
    );
  }
  return (
    <div class="controls">
      <TextField label="Payload" placeholder="Payload as JSON (optional)" value={text} onChange={setText} />
      <Action
        isOff={isOff}
        isPrimary
        onPress={() => send(() => parseJson(text.trim() || "null", "The payload"))}
      >
        Send the signal
      </Action>
    </div>
  );
}
