import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { post, route } from "../api.ts";
import { download } from "../download.ts";
import { formatSpend } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Action } from "../parts/button.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Problem, Status } from "../parts/notices.tsx";
import { type EvalCase, saveEvalCase } from "./eval_case.ts";
import type { Feed } from "./feed.ts";
import { exportOf } from "./journal.ts";
import { LimitDialog, limitIn } from "./limit.tsx";
import { spendOf } from "./span.ts";
import { hasEnded } from "./trace.ts";

/** Every button always has its place, so none comes under a pointer that was on another. */
export function Toolbar({ feed }: { feed: Feed }): VNode {
  const { runId, trace, info, state } = feed;
  const { attempt, busy, error } = useAction();
  const [dialog, setDialog] = useState<VNode | undefined>(undefined);
  const close = (): void => setDialog(undefined);
  const act = (verb: string, body?: object): Promise<unknown> => post(route`runs/${runId}/${verb}`, body);
  const isThere = !busy && state !== undefined && state !== "deleted";
  const isEnded = isThere && hasEnded(state);
  const canResume = isThere && ["failed", "cancelled", "interrupted"].includes(state);

  function resume(): void {
    const failure = info!.error;
    if (!limitIn(failure)) return void attempt(() => act("resume"));
    setDialog(<LimitDialog error={failure!} onResume={(body) => act("resume", body)} onClose={close} />);
  }
  function undo(): void {
    setDialog(
      <Dialog title="Undo this run" actions={{ "Undo the run": () => act("undo") }} onClose={close}>
        <p>
          Each tool call and step that has an undo is taken back, newest first. The run cannot go forward
          again.
        </p>
      </Dialog>,
    );
  }
  async function save(): Promise<void> {
    setDialog(<SavedCase saved={await saveEvalCase(info!)} onClose={close} />);
  }
  async function exportRun(): Promise<void> {
    download(`${runId}.jsonl`, await exportOf(runId));
  }

  return (
    <>
      <header class="toolbar actions">
        <span role="status" class="grow">{state && <Status status={state} />}</span>
        <div class="buttons">
          <Action icon="stop" isOff={!isThere || isEnded} onPress={() => attempt(() => act("cancel"))}>
            Cancel
          </Action>
          <Action icon="play" isOff={!canResume} onPress={resume}>Resume</Action>
          <Action icon="undo" isOff={!isEnded} onPress={undo}>Undo</Action>
          <Action icon="test" isOff={!isEnded} onPress={() => attempt(save)}>Save as eval</Action>
          <Action icon="export" isOff={!isThere} onPress={() => attempt(exportRun)}>Export</Action>
        </div>
      </header>
      <p class="facts quiet">
        <span class="spend">{feed.isLoaded ? formatSpend(spendOf(trace.spans)) : "Loading…"}</span>
        {info?.parent && (
          <span>
            {info.parent.started ? "Child of " : "Fork of "}
            <a href={route`#/runs/${info.parent.run_id}`}>{info.parent.run_id.slice(0, 8)}</a>
            {!info.parent.started && (
              <>
                {" · "}
                <a href={route`#/compare/${info.parent.run_id}/${runId}`}>Compare</a>
              </>
            )}
          </span>
        )}
      </p>
      {isEnded && info?.may_have_acted && (
        <p class="caution">
          These did not succeed, and may have taken effect: {info.may_have_acted.join(", ")}.
        </p>
      )}
      <Problem error={error} />
      {dialog}
    </>
  );
}

function SavedCase(
  { saved: { file, recording, text }, onClose }: { saved: EvalCase; onClose(): void },
): VNode {
  return (
    <Dialog title="Saved as an eval case" actions={{}} onClose={onClose}>
      <p>
        Your downloads have the case and its recording,{" "}
        <code>{recording}</code>. Keep them in one folder, add what a good answer holds to{" "}
        <code>expect</code>, and run:
      </p>
      <pre>troupe eval {file}</pre>
      <pre tabIndex={0}>{text}</pre>
    </Dialog>
  );
}
