import type { RunInfo } from "../../../../mod.ts";
import { download, downloadRun } from "../download.ts";

export interface EvalCase {
  readonly file: string;
  readonly recording: string;
  readonly text: string;
}

/** Saves a file for `troupe eval`, and beside it the run as its one case's recording. */
export async function saveEvalCase(run: RunInfo): Promise<EvalCase> {
  // A browser would change other characters in a file's name, and the case would not find it.
  const id = `${run.name}-${run.runId.slice(0, 8)}`.replace(/[^\w-]/g, "_");
  const [file, recording] = [`${id}.eval.yaml`, `${id}.jsonl`];
  const expectations = [
    'status == "completed"',
    ...run.toolsUsed.map((tool) => `calls.exists(c, c.tool == ${JSON.stringify(tool)})`),
  ];
  const text = [
    `run: ${JSON.stringify(run.name)}`,
    "cases:",
    `  - id: ${id}`,
    `    recording: ${recording}`,
    "    expect:",
    ...expectations.map((expression) => `      - '${expression.replaceAll("'", "''")}'`),
    "",
  ].join("\n");
  await downloadRun(recording, run.runId);
  download(file, text);
  return { file, recording, text };
}
