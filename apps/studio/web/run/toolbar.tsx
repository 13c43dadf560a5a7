import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunStatus, Usage } from "../../../../mod.ts";
import { hasEnded } from "../../../statuses.ts";
import { post, route } from "../api.ts";
import { downloadRun } from "../download.ts";
import { describeUsage, shortId } from "../format.ts";
import { useAction } from "../hooks.ts";
import { Action } from "../parts/button.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { Mishap, RunStatusView, Status } from "../parts/notices.tsx";
import { type EvalCase, saveEvalCase } from "./eval_case.ts";
import type { Feed } from "./feed.ts";
import { LimitDialog, limitIn } from "./limit.tsx";
import { UndoDialog } from "./undo.tsx";

/** A run as it was at the moment that playback has come to. */
export interface Past {
  readonly status: RunStatus;
  readonly usage: Usage;
}

/** Every button always has its place, so none comes under a pointer that was on another. */
export function Toolbar({ feed, past }: { feed: Feed; past?: Past }): VNode {
  const { runId, info, state } = feed;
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
  const undo = (): void => setDialog(<UndoDialog runId={runId} onClose={close} />);
  async function save(): Promise<void> {
    setDialog(<SavedCase saved={await saveEvalCase(info!)} onClose={close} />);
  }

  return (
    <>
      <header class="toolbar actions">
        <span role="status" class="fills">
          {past
            ? (
              <span class="tags">
                <Status status={past.status} /> at that moment
              </span>
            )
            : info && <RunStatusView run={info} status={state} />}
        </span>
        <div class="buttons">
          <Action icon="stop" isOff={!isThere || isEnded} onPress={() => attempt(() => act("cancel"))}>
            Cancel
          </Action>
          <Action icon="play" isOff={!canResume} onPress={resume}>Resume</Action>
          <Action icon="undo" isOff={!isEnded} onPress={undo}>Undo</Action>
          <Action icon="test" isOff={!isEnded} onPress={() => attempt(save)}>Save as eval</Action>
          <Action
            icon="export"
            isOff={!isThere}
            onPress={() => attempt(() => downloadRun(`${runId}.jsonl`, runId))}
          >
            Export
          </Action>
        </div>
      </header>
      <p class="facts quiet">
        <span class="spend">{info ? describeUsage((past ?? info).usage) : "Loading…"}</span>
        {!past && info?.ownUsage && <span class="own">Since the fork: {describeUsage(info.ownUsage)}</span>}
        {info?.parent && (
          <span>
            {info.parent.started ? "Child of " : "Fork of "}
            <a href={route`#/runs/${info.parent.runId}`}>{shortId(info.parent.runId)}</a>
            {!info.parent.started && (
              <>
                {" · "}
                <a href={route`#/compare/${info.parent.runId}/${runId}`}>Compare</a>
              </>
            )}
          </span>
        )}
        {info?.replaces && (
          <span>
            In place of <a href={route`#/runs/${info.replaces}`}>{shortId(info.replaces)}</a>
          </span>
        )}
      </p>
      {!past && Boolean(info?.undone?.length) && (
        <p class="caution">These were taken back: {info!.undone!.join(", ")}.</p>
      )}
      {!past && feed.isOver && info?.mayHaveActed && (
        <p class="caution">
          These did not succeed, and may have taken effect: {info.mayHaveActed.join(", ")}.
        </p>
      )}
      <Mishap error={error} />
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
