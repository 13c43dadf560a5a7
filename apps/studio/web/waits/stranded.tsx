import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { WaitContext } from "../../../../mod.ts";
import type { InboxItem } from "../../../inbox.ts";
import { post, route } from "../api.ts";
import { formatTime } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Action } from "../parts/button.tsx";
import { Icon } from "../parts/icon.tsx";
import { UndoDialog } from "../run/undo.tsx";
import { useArmed } from "./card.tsx";
import { Heading, Subject } from "./subject.tsx";

interface StrandedProps {
  item: InboxItem;
  context: WaitContext;
  /** What the run has come to since. */
  news?: string;
  children: ComponentChildren;
}

/** A run that takes no answer as it stands: it has lost its process, or was cancelled with a call in doubt. */
export function StrandedCard({ item: { run, wait }, context, news, children }: StrandedProps): VNode {
  const { attempt, busy, error } = useAction();
  const [isUndoing, setUndoing] = useState(false);
  const act = (verb: string) => (): void => void attempt(() => post(route`runs/${run.runId}/${verb}`));
  const isOff = !useArmed() || busy || news !== undefined;
  const label = wait ? `in doubt: ${wait.tool}` : `interrupted: ${run.name}`;
  return (
    <section class="approval" data-settled={news !== undefined} aria-label={label}>
      <h3>
        <Icon name={wait ? "in_doubt" : "interrupted"} />
        {wait ? <Heading wait={wait} /> : `${run.name} lost its process`}
      </h3>
      {children}
      {wait && <Subject wait={wait} context={context} />}
      <p>
        {wait
          ? "Its run was cancelled. Resume the run or undo it, and it asks you what happened."
          : "No worker takes it over."}
      </p>
      <div class="controls">
        <Action isOff={isOff} onPress={wait ? () => setUndoing(true) : act("cancel")}>
          {wait ? "Undo" : "Cancel"}
        </Action>
        <Action isOff={isOff} isPrimary={!wait} onPress={act("resume")}>Resume</Action>
      </div>
      <div class="outcome">
        {error && !news && <p role="alert">{error.message}</p>}
        <p aria-live="polite">{news ?? `It last changed ${formatTime(run.updatedAt)}.`}</p>
      </div>
      {isUndoing && <UndoDialog runId={run.runId} onClose={() => setUndoing(false)} />}
    </section>
  );
}
