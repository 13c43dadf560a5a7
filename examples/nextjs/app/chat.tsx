"use client";
import { useChat } from "@ai-sdk/react";
import {
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  type UIMessage,
} from "ai";

const transport = new DefaultChatTransport({
  api: "/api/ui/waiter",
  // With follow, the stream stays open while the timer runs.
  prepareReconnectToStreamRequest: ({ api, id }) => ({ api: `${api}/${id}/stream?follow=true` }),
});

export function Chat({ id, history }: { id: string; history: UIMessage[] }) {
  const { messages, status, error, sendMessage, regenerate, resumeStream, addToolApprovalResponse } = useChat(
    {
      id,
      transport,
      messages: history,
      resume: true,
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
      onFinish({ message, finishReason }) {
        if (finishReason && message.parts.some(isInTheOven)) resumeStream();
      },
    },
  );
  const isBusy = status === "submitted" || status === "streaming";

  function show(part: UIMessage["parts"][number], key: number) {
    if (part.type === "text") return <p key={key}>{part.text}</p>;
    if (part.type !== "tool-order" || part.state !== "approval-requested") return null;
    const answer = (approved: boolean) => () => addToolApprovalResponse({ id: part.approval.id, approved });
    return (
      <p key={key}>
        Pay for one {Object(part.input).pizza}? <button type="button" onClick={answer(true)}>Pay</button>
        <button type="button" onClick={answer(false)}>Decline</button>
      </p>
    );
  }

  return (
    <main>
      {messages.map(({ id, role, parts }) => (
        <article key={id} style={{ fontWeight: role === "user" ? "bold" : "normal" }}>
          {parts.map(show)}
        </article>
      ))}
      {error && <p role="alert">{error.message}</p>}
      <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
        <input name="text" aria-label="Message" placeholder="What is good?" autoComplete="off" required />
        <button type="submit" disabled={isBusy}>Send</button>
        <button type="button" disabled={isBusy || !messages.length} onClick={() => regenerate()}>
          Regenerate
        </button>
      </form>
    </main>
  );
}

function isInTheOven(part: UIMessage["parts"][number]): boolean {
  return part.type === "tool-handoff_to_oven" && part.state === "input-available";
}
