// Our messages fit the AI SDK's, and theirs fit what we take back. example_types_check.ts checks it.
import type { UIMessage } from "ai";
import { toUIMessageResponse, toUIMessages } from "../../../apps/ui/mod.ts";
import type { Troupe } from "../../../mod.ts";

export async function roundTrip(troupe: Troupe): Promise<Response> {
  const messages: UIMessage[] = await toUIMessages(troupe, "chat");
  return await toUIMessageResponse(troupe, "run", { continues: messages[0] });
}
