import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Failure } from "../../../../mod.ts";
import { Dialog } from "../parts/dialog.tsx";
import { TextField } from "../parts/inputs.tsx";

const LIMITS = {
  max_steps: "Steps",
  tokens: "Tokens",
  cost_usd: "Cost in dollars",
  timeout_ms: "Time in milliseconds",
};

type Limit = keyof typeof LIMITS;

/** The run's own limit that stopped it, if one did. A stored budget names none, as no resume can raise it. */
export function limitIn(error: Failure | null | undefined): Limit | undefined {
  if (error?.code === "budget_exceeded") return error.limit;
  return error?.code === "max_steps" ? "max_steps" : error?.code === "timeout" ? "timeout_ms" : undefined;
}

export function LimitDialog(
  props: { error: Failure; onResume(body: object): Promise<unknown>; onClose(): void },
): VNode {
  const limit = limitIn(props.error)!;
  const [text, setText] = useState("");
  function raise(): Promise<unknown> {
    if (!(Number(text) > 0)) throw new Error("The new limit must be a number above 0.");
    return props.onResume({ limits: { [limit]: Number(text) } });
  }
  const actions = { "Keep the limit": () => props.onResume({}), "Resume with this limit": raise };
  return (
    <Dialog title="Resume with a higher limit" actions={actions} onClose={props.onClose}>
      <p>{props.error.message}</p>
      <TextField
        label="New limit"
        placeholder={`${LIMITS[limit]}, for the whole run`}
        value={text}
        onChange={setText}
      />
    </Dialog>
  );
}
