import { get, route } from "./api.ts";
import { signature } from "./visitor.ts";

/** Saves text as a file. A plain link to the server could not send the key. */
export function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The audit records each export, so only a person's click may ask for one. */
export async function downloadRun(name: string, runId: string): Promise<void> {
  download(name, await get(route`runs/${runId}/export`, { by: signature() }));
}
