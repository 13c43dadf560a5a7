import { asksTheUser } from "../../../waits.ts";
import { post, route } from "../api.ts";
import type { Feed } from "../run/feed.ts";
import type { Sender } from "./composer.tsx";

/** Where a message goes while a run is under way: it answers the run's question, or else steers the run. */
export function steeringOf({ runId, info }: Feed): Sender {
  const question = info?.waiting.find(asksTheUser);
  if (question) {
    return {
      placeholder: "Answer the question",
      async onSend({ message: value }): Promise<void> {
        await post(route`runs/${runId}/approvals/${question.id}`, { value, by: "studio" });
      },
    };
  }
  return {
    placeholder: "Add a message to this run",
    async onSend({ message }): Promise<string> {
      await post(route`runs/${runId}/messages`, { message });
      return "The run has your message, and reads it before its next reply.";
    },
  };
}
