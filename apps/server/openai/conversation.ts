import type { Content, MessageInit, Part } from "../../../mod.ts";
import type { Caller } from "../access/caller.ts";
import type { ChatMessage, ChatPart } from "./schemas.ts";

/** A chat as a run's message and the turns before it. Calls of the client's own tools are left out. */
export function conversationOf(
  chat: readonly ChatMessage[],
  caller: Caller,
): { message: Content; messages: MessageInit[] } {
  // Prompts are for operators, so a user's instructions count as that user's words.
  const instructor = caller.operator ? "system" : "user";
  const messages = chat.flatMap(({ role, content }): MessageInit[] => {
    if (role === "tool" || role === "function" || !content?.length) return [];
    return [{
      role: role === "developer" || role === "system" ? instructor : role,
      content: typeof content === "string" ? content : content.map(toPart),
    }];
  });
  return { message: messages.pop()!.content, messages };
}

function toPart(part: ChatPart): Part {
  switch (part.type) {
    case "text":
      return { type: "text", text: part.text };
    case "refusal":
      return { type: "text", text: part.refusal };
    case "image_url":
      return { type: "image", ...splitDataUrl(part.image_url.url) };
    case "file":
      return { type: "pdf", ...splitDataUrl(part.file.file_data), name: part.file.filename };
  }
}

function splitDataUrl(url: string): { mediaType: string; data: string } {
  return { mediaType: url.slice("data:".length, url.indexOf(";")), data: url.slice(url.indexOf(",") + 1) };
}
