import { type ErrorCode, type RunResult, TroupeError, type Wait } from "../../mod.ts";
import { FAULT } from "../errors.ts";

export interface Extras {
  readonly headers?: Readonly<Record<string, string>>;
  /** More fields for the reply's body. */
  readonly fields?: object;
  /** What an operator is told in place of the detail. */
  readonly forOperators?: string;
}

/** A refusal that knows its status. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: string;
  readonly extras: Extras;

  constructor(status: number, code: string, detail: string, extras: Extras = {}) {
    super(detail);
    this.status = status;
    this.code = code;
    this.extras = extras;
  }
}

const STATUSES: Partial<Record<ErrorCode, number>> = {
  not_found: 404,
  conflict: 409,
  replay_divergence: 409,
  config_invalid: 422,
  state_invalid: 422,
  cancelled: 503,
  store_failed: 503,
};

/** What a client is told of an error. Of one that is not ours it learns nothing. */
export function toHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  if (error instanceof TroupeError) {
    return new HttpError(STATUSES[error.code] ?? 500, error.code, error.message);
  }
  return new HttpError(500, "internal", FAULT);
}

/** Why a run that was started gave no answer. A client that asked again would repeat its side effects. */
export function unanswered({ runId, status, error, waiting }: RunResult): HttpError {
  const extras = { fields: { run_id: runId }, headers: { "x-should-retry": "false" } };
  if (status === "failed") return new HttpError(500, error!.code, error!.message, extras);
  if (status !== "waiting") return new HttpError(409, "cancelled", `The run ${runId} was cancelled.`, extras);
  const detail = `The run ${runId} waits ${waiting.map(needOf).join(", and ")}. See /runs/${runId}.`;
  return new HttpError(409, "waiting", detail, extras);
}

export function needOf({ kind, tool, question, of, signal, expiresAt }: Wait): string {
  const needs: Record<Wait["kind"], string> = {
    approval: `for a person to approve: ${tool}`,
    in_doubt: `for an operator to say whether ${tool} took effect`,
    question: of ? "for an approver's answer" : `for an answer to ${JSON.stringify(question)}`,
    signal: signal ? `for the signal "${signal}"` : "for a signal",
    child: "for a child run",
    timer: `until ${expiresAt ?? "a set time"}`,
  };
  return needs[kind];
}
