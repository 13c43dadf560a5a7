// The AI SDK's message, written out so that no program needs that package to use ours. A test holds them together.

/** A message in the form that `useChat` takes. */
export interface UIMessage {
  /** Unique in its chat. */
  id: string;
  /** Who it is from. */
  role: "system" | "user" | "assistant";
  /** What it holds. */
  parts: UIPart[];
  /** An assistant's message has the `run_id`, `status` and `error` of its run, and the last `seq` that it shows. */
  metadata?: unknown;
}

/** A message as a client posts it, which may hold parts of any type. */
export interface PostedUIMessage extends Omit<UIMessage, "parts"> {
  /** What it holds. */
  parts: readonly { readonly type: string; readonly [field: string]: unknown }[];
}

/** A part of a message. */
export type UIPart =
  | UIContentPart
  | { type: "reasoning"; id: string; text: string; state: "done"; providerMetadata?: UIAuthor }
  | { type: "step-start" }
  | { type: "source-url"; sourceId: string; url: string; title?: string }
  | { type: "steering-message"; id: string; parts: UIContentPart[] }
  | { type: "data-question"; id: string; data: UIQuestion }
  | { type: `tool-${string}`; toolCallId: string; input: unknown; providerExecuted?: boolean } & UICallState;

/** Text or a file. */
export type UIContentPart =
  | { type: "text"; text: string; state?: "done"; providerMetadata?: UIAuthor }
  | { type: "file"; mediaType: string; filename?: string; url: string };

/** Says which agent wrote a part. */
export type UIAuthor = { troupe: { agent: string } };

/** A question for the user. */
export interface UIQuestion {
  /** The call that asks. */
  tool_call_id: string;
  /** Its words. */
  question?: string;
  /** Answers to offer. */
  choices?: readonly string[];
  /** JSON Schema that the answer must fit. */
  schema?: object;
  /** It is closed: it was answered or declined, it expired, or its run was cancelled. */
  answered: boolean;
}

/** How far a call has come. */
export type UICallState =
  | { state: "input-available" }
  | { state: "approval-requested"; approval: UIApprovalRequest }
  | { state: "approval-responded"; approval: UIApproval<boolean> }
  | { state: "output-available"; output: unknown; preliminary?: boolean; approval?: UIApproval<true> }
  | { state: "output-error"; errorText: string; approval?: UIApproval<true> }
  | { state: "output-denied"; approval: UIApproval<false> };

/** A call's wait for a decision. */
export interface UIApprovalRequest {
  /** The wait's id. */
  id: string;
  /** Its kind. */
  descriptor: { kind: string };
  /** The tool's preview. */
  requestReason?: string;
}

/** The same with its decision. */
export interface UIApproval<Approved extends boolean> extends UIApprovalRequest {
  /** Whether the tool may run. */
  approved: Approved;
  /** Why. */
  reason?: string;
}
