import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../hooks.ts";
import { Icon } from "../parts/icon.tsx";
import { Problem } from "../parts/notices.tsx";

export interface ComposerProps {
  name: string;
  /** A workflow can run on its variables alone. */
  needsMessage: boolean;
  /** Why nothing can be sent now. */
  blocker?: string;
  onSend(message: string, variables: object): Promise<void>;
}

export function Composer({ name, needsMessage, blocker, onSend }: ComposerProps): VNode {
  const [message, setMessage] = useState("");
  const [variables, setVariables] = useState("");
  const { attempt, busy, error } = useAction();
  const canSend = !blocker && !busy && (!needsMessage || message.trim() !== "");

  function submit(event: Event): void {
    event.preventDefault();
    if (!canSend) return;
    attempt(async () => {
      await onSend(message, parseVariables(variables));
      setMessage((typed) => typed === message ? "" : typed);
    });
  }

  return (
    <form class="composer" onSubmit={submit}>
      <Problem error={error} />
      <div class="entry">
        <textarea
          aria-label="Message"
          placeholder={blocker ?? `Message ${name}`}
          rows={1}
          value={message}
          onInput={(event) => setMessage(event.currentTarget.value)}
          onKeyDown={(event) =>
            event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
        />
        <button type="submit" class="primary" aria-label="Send" disabled={!canSend}>
          <Icon name="send" />
        </button>
      </div>
      <details>
        <summary>Start with variables{variables.trim() && " (set)"}</summary>
        <textarea
          aria-label="Variables as JSON"
          placeholder='{"topic": "tides"}'
          spellcheck={false}
          value={variables}
          onInput={(event) => setVariables(event.currentTarget.value)}
        />
      </details>
    </form>
  );
}

export function parseVariables(text: string): object {
  let variables: unknown;
  try {
    variables = JSON.parse(text.trim() || "{}");
  } catch (cause) {
    throw new Error(`The variables are not JSON: ${(cause as Error).message}`);
  }
  if (variables instanceof Object && !Array.isArray(variables)) return variables;
  throw new Error('The variables must be a JSON object, such as {"topic": "tides"}.');
}
