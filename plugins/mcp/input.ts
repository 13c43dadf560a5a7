import { setTimeout as sleep } from "node:timers/promises";
import {
  type ElicitRequestParams,
  type ElicitResult,
  type InputRequiredResult,
  isInputRequiredResult,
  isSpecType,
  type Result,
} from "@modelcontextprotocol/client";
import { InputRequired, OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import type { ToolContext } from "../../core/contracts/tool.ts";
import { ToolError } from "../../core/data/errors.ts";
import type { Json } from "../../core/util/json.ts";
import type { Params } from "./connection.ts";
import { questionOf, readAnswer } from "./form.ts";
import { fault, type Server } from "./server.ts";

/** All that is needed to finish a call, in any process. It is the `state` of each question. */
interface Round {
  /** What is still to be asked, one at a time, under the server's keys. */
  readonly requests: readonly (readonly [string, ElicitRequestParams])[];
  readonly inputResponses?: Readonly<Record<string, ElicitResult>>;
  readonly requestState?: string;
}

/** A server may ask for no input, but only to be called again with its state. */
const MOST_ROUNDS = 10;
const PAUSE_MS = 250;

/** Makes a request, or goes on with it where there is an answer. What the server asks is thrown as `InputRequired`. */
export async function withInput(
  server: Server,
  { answer, signal }: ToolContext,
  send: (input: Params) => Promise<Result>,
): Promise<Result> {
  let round: Round = answer
    ? await answered(answer.state as unknown as Round, answer.value)
    : { requests: [] };
  for (let count = 0; count < MOST_ROUNDS; count++) {
    const { requests, ...input } = round;
    if (requests.length) throw ask(round);
    if (count) await sleep(PAUSE_MS, undefined, { signal });
    const result = await send(input);
    if (!isInputRequiredResult(result)) return result;
    round = roundOf(server, result);
  }
  const reason = `it asked to be called again ${MOST_ROUNDS} times.`;
  throw fault(server, "did not finish, so the outcome is unknown", reason, OutcomeUnknownError);
}

function roundOf(server: Server, { inputRequests = {}, requestState }: InputRequiredResult): Round {
  const requests = Object.entries(inputRequests).map(([key, request]) => {
    const { method, params } = Object(request);
    const isLink = params?.mode === "url" && typeof params.url === "string";
    if (method === "elicitation/create" && (isLink || isSpecType.ElicitRequestFormParams(params))) {
      return [key, params as ElicitRequestParams] as const;
    }
    throw fault(server, "needs input that Troupe cannot give", JSON.stringify(request), ToolError);
  });
  return { requests, ...requestState !== undefined && { requestState } };
}

async function answered(round: Round, value: Json): Promise<Round> {
  const [[key, request], ...requests] = round.requests;
  const response = await readAnswer(request, value);
  if (typeof response === "string") throw ask(round, response);
  return { ...round, requests, inputResponses: { ...round.inputResponses, [key]: response } };
}

function ask(round: Round, problem?: string): InputRequired {
  const { question, ...rest } = questionOf(round.requests[0][1]);
  return new InputRequired({
    ...rest,
    question: problem ? `That answer does not fit. ${problem}\n${question}` : question,
    state: round as unknown as Json,
  });
}
