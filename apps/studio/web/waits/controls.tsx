import type { ComponentType, VNode } from "preact";
import { useState } from "preact/hooks";
import { reveal } from "../format.ts";
import { parseJson, parseObject } from "../json.ts";
import { Action } from "../parts/button.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { TextArea, TextField } from "../parts/inputs.tsx";
import type { WireWait } from "../wire.ts";

/** What the controls of a card answer through. */
export interface Responder {
  wait: WireWait;
  isOff: boolean;
  /** Shows a failure on the card. */
  attempt(work: () => Promise<unknown>): void;
  answer(answer: { approved: boolean; reason?: string; arguments?: object; value?: unknown }): Promise<void>;
  signal(payload: unknown): Promise<void>;
}

export const CONTROLS: Readonly<Record<WireWait["kind"], ComponentType<Responder>>> = {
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
      <TextField label="Reason" placeholder="Reason (optional)" value={reason} onChange={setReason} />
      <Action isOff={isOff} onPress={() => setEdited(escaped)}>Edit</Action>
      <Action isOff={isOff} onPress={() => attempt(() => decide(false))}>Deny</Action>
      {wait.earlier !== undefined && (
        <Action
          isOff={isOff}
          onPress={() => attempt(() => answer({ approved: true, value: wait.earlier }))}
        >
          Keep the earlier result
        </Action>
      )}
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
  const isCall = Boolean(wait.call_id);
  const ifDenied = isCall ? "The model is told so, and may call it anew." : "The step fails.";
  const valueOf = (text: string): unknown =>
    isCall ? text.trim() || "Done." : parseJson(text.trim() || "{}", "The result");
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
              ? "What did it return? The model gets this as its result."
              : "What did it return, as JSON? For most steps, that is the variables that it set."}
          </p>
          <TextArea
            label="Result"
            placeholder={isCall ? "Done." : "{}"}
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
  const wantsJson = schema !== undefined && schema.type !== "string";
  const isBlank = !text.trim();
  const submit = (): void =>
    attempt(() => answer({ approved: true, value: wantsJson ? parseJson(text, "The answer") : text }));
  return (
    <>
      {wantsJson && <pre tabIndex={0}>{JSON.stringify(schema, null, 2)}</pre>}
      {choices.length > 0 && (
        <div class="controls offered">
          {choices.map((value) => (
            <Action
              key={value}
              isOff={isOff}
              onPress={() => attempt(() => answer({ approved: true, value }))}
            >
              {reveal(value)}
            </Action>
          ))}
        </div>
      )}
      <div class="controls">
        <TextField
          label="Answer"
          placeholder={wantsJson ? "JSON that fits the schema" : "Your answer"}
          value={text}
          onChange={setText}
          onEnter={isOff || isBlank ? undefined : submit}
        />
        <Action isOff={isOff} onPress={() => attempt(() => answer({ approved: false }))}>Decline</Action>
        <Action isOff={isOff || isBlank} isPrimary onPress={submit}>Answer</Action>
      </div>
    </>
  );
}

function SignalControls({ isOff, attempt, signal }: Responder): VNode {
  const [text, setText] = useState("");
  const submit = (): void => attempt(() => signal(parseJson(text.trim() || "null", "The payload")));
  return (
    <div class="controls">
      <TextField label="Payload" placeholder="Payload as JSON (optional)" value={text} onChange={setText} />
      <Action isOff={isOff} isPrimary onPress={submit}>Send the signal</Action>
    </div>
  );
}
