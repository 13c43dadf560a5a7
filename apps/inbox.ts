import type { RunInfo, Wait } from "../mod.ts";

/** A wait of a run, or without one, a run that has lost its process and that no worker takes over. */
export interface InboxItem {
  readonly run: Pick<RunInfo, "runId" | "name" | "status" | "userId" | "labels" | "message" | "updatedAt">;
  readonly wait?: Wait;
}
