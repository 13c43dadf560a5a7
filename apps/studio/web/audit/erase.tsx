import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Erased } from "../../../../mod.ts";
import { post } from "../api.ts";
import { grouped } from "../format.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Fields } from "../parts/fields.tsx";
import { TextField } from "../parts/inputs.tsx";
import { signature, visitor } from "../visitor.ts";

/** It erases one user, and never a whole tenant, so that a field left empty cannot widen it. */
export function EraseDialog({ onClose }: { onClose(): void }): VNode {
  const [userId, setUserId] = useState("");
  const [tenant, setTenant] = useState(visitor().labels.tenant ?? "");
  const [repeated, setRepeated] = useState("");
  const [erased, setErased] = useState<Erased | undefined>(undefined);

  async function erase(): Promise<void> {
    if (!userId || repeated !== userId) throw new Error("Type the user's id twice, the same both times.");
    setErased(await post("erase", { userId, ...tenant && { labels: { tenant } }, by: signature() }));
  }

  if (erased) {
    const counts = Object.entries(erased).map(([what, count]) => [what, grouped(count)]);
    return (
      <Dialog key="done" title={`What was erased of ${userId}`} actions={{}} onClose={onClose}>
        <Fields values={Object.fromEntries(counts)} />
      </Dialog>
    );
  }
  return (
    <Dialog title="Erase a user" actions={{ "Erase for good": erase }} staysOpen onClose={onClose}>
      <p class="caution">
        This cancels the user's unfinished runs, and removes their runs, conversations and memories. It cannot
        be undone.
      </p>
      <div class="form">
        <label>
          User id <TextField label="User id" value={userId} onChange={setUserId} />
        </label>
        <label>
          Tenant{" "}
          <TextField
            label="Tenant"
            placeholder="Needed where several have this id"
            value={tenant}
            onChange={setTenant}
          />
        </label>
        <label>
          The user's id again{" "}
          <TextField label="The user's id again" value={repeated} onChange={setRepeated} />
        </label>
      </div>
    </Dialog>
  );
}
