/** The part of an AI SDK language model (ai-sdk.dev) that Troupe uses. */
export interface LanguageModel {
  /** The version of the AI SDK's interface. */
  readonly specificationVersion: "v2" | "v3" | "v4";
  /** Such as `openai.responses`. */
  readonly provider: string;
  /** The model's name at its provider. */
  readonly modelId: string;
  /** Makes one request. Its options and its stream differ a little from one version to the next. */
  doStream(options: never): PromiseLike<{ readonly stream: ReadableStream<unknown> }>;
}

export function isLanguageModel(value: unknown): value is LanguageModel {
  return typeof Object(value).doStream === "function";
}
