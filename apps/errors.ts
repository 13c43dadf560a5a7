export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** All that a client is told of an error that is not ours. */
export const FAULT = "The server met a fault of its own. Its log has the cause.";
