import { asksTheUser } from "../../../waits.ts";
import { post, route } from "../api.ts";
import type { Feed } from "../run/feed.ts";
import { signature } from "../visitor.ts";
import type { Sender } from "./composer.tsx";

/** Where a message goes while a run is under way: it answers the run's question, or else steers the run. */
export function steeringOf({ runId, info }: Feed): Sender {
  const question = info?.waiting.find(asksTheUser);
  if (question) {
    return {
      placeholder: "Answer the question",
      async onSend({ message: value, key }): Promise<void> {
        await post(route`runs/${runId}/approvals/${question.id}`, { value, by: signature() }, key);
      },
    };
  }
  return {
    placeholder: "Add a message to this run",
    async onSend({ message, key }): Promise<string> {
      await post(route`runs/${runId}/messages`, { message }, key);
      return "The run has your message, and reads it before its next reply.";
    },
  };
}
