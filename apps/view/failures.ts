// A failure's own message may quote a tool, a vendor or the config, so a user is told only what kind it is.
import { ConfigurationError, type Failure, type TroupeError } from "../../mod.ts";

const AWAY = "The service is not available just now. Please try again shortly.";
const TOO_LONG = "This took too long, and was stopped.";
const AT_LIMIT = "This has reached its usage limit.";
const OTHERWISE = "Something went wrong on our side, and this could not be finished.";

const WORDS: Readonly<Record<string, string>> = {
  provider_rate_limit: AWAY,
  provider_timeout: AWAY,
  provider_unavailable: AWAY,
  stream_interrupted: AWAY,
  tool_unavailable: AWAY,
  store_failed: AWAY,
  timeout: TOO_LONG,
  wait_timeout: TOO_LONG,
  max_steps: AT_LIMIT,
  budget_exceeded: AT_LIMIT,
  incomplete: "The answer was cut short.",
  cancelled: "This was cancelled.",
};

export function inPlainWords({ code }: Failure): Failure {
  return { code, message: WORDS[code] ?? OTHERWISE };
}

/** Whether an error says what is wrong with a request, which its sender needs to know in full. */
export function isAboutTheRequest(error: TroupeError): boolean {
  if (!(error instanceof ConfigurationError)) return ["not_found", "conflict"].includes(error.code);
  return error.problems.every(({ path }) => path[0] === "variables");
}
