// What every agent is asked to do. The script travels in the prompt, so the mock keeps no state about a run.

export interface Script {
  /** Model replies. Each but the last calls the tool once. */
  readonly steps: number;
  /** Words in the last reply, which streams one delta for each. */
  readonly words: number;
  /** How long the model takes over each reply. */
  readonly latencyMs: number;
}

export const MODEL = "bench-model";
export const API_KEY = "not-a-key";
export const SYSTEM = "You look items up in a catalogue, and report what you find.";

export const TOOL = {
  name: "lookup",
  description: "Looks up an item in the catalogue by its number.",
  parameters: {
    type: "object" as const,
    properties: { item: { type: "number" } },
    required: ["item"],
    additionalProperties: false,
  },
};

const DETAILS =
  "It is in stock at the northern warehouse, ships within two days, and can be returned for a month.";

/** The tool. */
export function lookup({ item }: { item: number }): string {
  return `Found item ${item}. ${DETAILS}`;
}

/** The items that `lookup` reported anywhere in a request, whatever its protocol. */
export function itemsFoundIn(request: string): number[] {
  return Array.from(request.matchAll(/Found item (\d+)\./g), (match) => Number(match[1]));
}

export function promptFor({ steps, words, latencyMs }: Script): string {
  return `Take ${steps} steps of ${latencyMs} ms, and answer in ${words} words.`;
}

export function scriptIn(request: string): Script | undefined {
  const match = /Take (\d+) steps of (\d+) ms, and answer in (\d+) words\./
    .exec(request);
  return match
    ? { steps: Number(match[1]), latencyMs: Number(match[2]), words: Number(match[3]) }
    : undefined;
}

/** The pieces of the right answer. */
export function answerPieces(words: number): string[] {
  return Array.from({ length: words }, (_, index) => index ? ` w${index}` : "Done");
}
