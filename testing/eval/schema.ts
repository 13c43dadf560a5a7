import { z } from "zod";
import { data, text, textMap, texts } from "../../core/config/schema/values.ts";
import type { JsonObject } from "../../core/util/json.ts";

/** One thing that must hold of a run. */
export type Expectation = string | { readonly judge: string } | {
  readonly scorer: string;
  readonly with?: JsonObject;
};

const expect = z.array(z.union([
  text("CEL over last, output, vars, calls, usage and status."),
  z.object({ judge: text("What the judge must find true of the answer.") }),
  z.object({ scorer: text("A plugin's scorer."), with: data("Its settings.").optional() }),
]));

const tools = data("Results, by the name of a tool, a step or an effect.");

export const evalCase = z.object({
  id: text("Names the case in reports. Default: its place, counted from 1."),
  run: text("The agent or workflow, where it is not the file's."),
  message: text("The run's message."),
  variables: data("The variables to start with."),
  files: texts("Images, PDFs and texts that go with the message."),
  user: text("Whose run it is."),
  labels: textMap("The run's labels."),
  recording: text("An exported run, which gives the input, and replies and results to reuse."),
  tools,
  deny: texts("The tools whose approval is denied."),
  signals: data("Payloads, by the name of their signal."),
  answers: z.array(z.unknown()).describe("Answers to questions, in order."),
  expect,
}).partial();

/** Without its cases, which are a list or the path of a file. */
export const evalFile = z.object({
  run: text("The agent or workflow."),
  judge: text("The model that decides rubrics, as provider/name."),
  allow: texts("The tools and steps that really run, though they are not read-only."),
  tools,
  expect,
  cases: z.unknown(),
}).partial();

export type CaseEntry = z.infer<typeof evalCase>;
export type FileEntry = z.infer<typeof evalFile>;
