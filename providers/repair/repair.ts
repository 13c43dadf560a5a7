import type { ModelReply, ModelRequest } from "../../core/contracts/provider.ts";
import type { Complaint } from "../failure.ts";

/** A change to requests that may make a host take them. */
export interface Repair {
  /** Completes the warning "PROVIDER/MODEL …". */
  readonly warning: string;
  /** It fits this request alone, so it is not remembered. */
  readonly once?: boolean;
  /** The most that the model turned out to give. */
  readonly maxOutputTokens?: number;
  /** Changes any request to the model. */
  apply(request: ModelRequest): ModelRequest;
  /** Makes the reply an answer to the request as it was before `apply`. */
  restore?(reply: ModelReply, request: ModelRequest): ModelReply;
}

/** The repairs that may answer a complaint, the gentlest first. Each is an alternative to those before it. */
export type Diagnose = (complaint: Complaint, request: ModelRequest) => Repair[];

/** Whether the status blames the request. Some local servers say 500 for what they cannot take. */
export function blamesRequest({ status, text, overflow }: Complaint): boolean {
  if (overflow) return false;
  return [400, 404, 413, 415, 422].includes(status) ||
    (status === 500 && /support|must alternate/i.test(text));
}
