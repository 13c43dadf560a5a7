import { parseKeepingDigits } from "../../json.ts";

/** Parses what a person typed. `subject` starts the error's sentence, as in "The variables". */
export function parseJson(text: string, subject: string): unknown {
  try {
    return parseKeepingDigits(text);
  } catch (cause) {
    throw new Error(`${subject} must be JSON. ${(cause as Error).message}`);
  }
}

export function parseObject(text: string, subject: string): object {
  const value = parseJson(text.trim() || "{}", subject);
  if (value instanceof Object && !Array.isArray(value)) return value;
  throw new Error(`${subject} must be a JSON object, such as {"topic": "tides"}.`);
}
