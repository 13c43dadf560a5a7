// A run's id follows from its batch and its item, so that the run is found again whatever else a crash loses.

const RUN_ID = /^batch-[0-9a-f]{8}-(?<key>[0-9a-f]{20})-\d+$/;

export function firstRunId(batchId: string, key: string): string {
  return `batch-${batchId}-${key}-1`;
}

export function nextRunId(runId: string): string {
  return runId.replace(/\d+$/, (attempt) => String(Number(attempt) + 1));
}

export function keyIn(runId: unknown): string | undefined {
  return RUN_ID.exec(String(runId))?.groups?.key;
}
