/**
 * Runs as the streams that chat front ends read, for routes of your own: the AI SDK's `useChat`, and AG-UI.
 *
 * ```ts
 * import { createTroupe } from "@troupe/agents";
 * import { toUIMessageResponse } from "@troupe/agents/ui";
 *
 * await using troupe = await createTroupe({ config: "agents.yaml" });
 * const response = await toUIMessageResponse(troupe, troupe.run("assistant", "Hello", { session: "chat-1" }));
 * console.log(await response.text());
 * ```
 *
 * @module
 */

export type { Audience } from "../view/mod.ts";
export { type AgUiStreamOptions, toAgUiResponse } from "./ag_ui/stream.ts";
export { toUIMessages } from "./ai_sdk/messages.ts";
export type * from "./ai_sdk/types.ts";
export { toUIMessageResponse, type UIStreamOptions } from "./ai_sdk/stream.ts";
export type { StreamOptions } from "./follow.ts";
export type { ChatOptions } from "./history.ts";
