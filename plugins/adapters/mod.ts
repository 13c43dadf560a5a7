/**
 * What brings in other frameworks: the AI SDK's tools, and the adapter for ADK, which every Troupe has already.
 * ADK loads when an agent first runs through it.
 *
 * @module
 */

export { type AiSdkTool, fromAiSdkTools } from "./ai_sdk_tools.ts";
export { googleAdk } from "./google_adk.ts";
