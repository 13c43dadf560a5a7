import type { VNode } from "preact";
import { post, route } from "../api.ts";
import { Dialog } from "../parts/dialog.tsx";
import { signature } from "../visitor.ts";

export function UndoDialog({ runId, onClose }: { runId: string; onClose(): void }): VNode {
  const undo = (): Promise<unknown> => post(route`runs/${runId}/undo`, { by: signature() });
  return (
    <Dialog title="Undo this run" actions={{ "Undo the run": undo }} onClose={onClose}>
      <p>
        Each tool call and step that has an undo is taken back, newest first. The run cannot go forward again.
      </p>
    </Dialog>
  );
}
