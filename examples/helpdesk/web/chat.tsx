import { useChat } from "@ai-sdk/react";
import { DefaultChatTransport, type ToolUIPart, type UIMessage } from "ai";
import { headers } from "./api.ts";

type Tools = { refund: { input: { id: string; amount: number }; output: unknown } };
type Message = UIMessage<unknown, { question: { question: string; choices?: string[] } }, Tools>;

const transport = new DefaultChatTransport<Message>({
  api: "/api/ui/support",
  headers,
  // With follow, the stream stays open while a manager decides.
  prepareReconnectToStreamRequest: ({ api, id }) => ({ api: `${api}/${id}/stream?follow=true` }),
});

export function Chat({ id, history }: { id: string; history: Message[] }) {
  const { messages, status, error, sendMessage, regenerate, resumeStream } = useChat({
    id,
    transport,
    messages: history,
    resume: true,
    onFinish({ message, finishReason }) {
      const needsManager = message.parts.some((part) =>
        "state" in part && part.state === "approval-requested"
      );
      if (finishReason === "tool-calls" && needsManager) resumeStream();
    },
  });
  const isBusy = status === "submitted" || status === "streaming";
  const question = messages.at(-1)?.parts.find((part) => part.type === "data-question");

  return (
    <main>
      <div className="log">
        <ol>
          {messages.map(({ id, role, parts }) => (
            <li key={id} className={role}>
              {parts.map((part, index) => {
                if (part.type === "text") return <p key={index}>{part.text}</p>;
                if (part.type === "data-question") return <p key={index}>{part.data.question}</p>;
                if (part.type === "tool-refund") return <Refund key={index} call={part} />;
              })}
            </li>
          ))}
        </ol>
      </div>
      <menu>
        {question?.data.choices?.map((text) => (
          <button
            key={text}
            type="button"
            onClick={() => sendMessage({ text })}
          >
            {text}
          </button>
        ))}
      </menu>
      {error && (
        <p role="alert">
          {error.message} <button type="button" onClick={() => regenerate()}>Try again</button>
        </p>
      )}
      <form action={(form) => void sendMessage({ text: String(form.get("text")) })}>
        <input
          name="text"
          aria-label="Message"
          placeholder="Try: I want a refund"
          autoComplete="off"
          required
        />
        <button type="submit" disabled={isBusy}>Send</button>
      </form>
    </main>
  );
}

const STATES: Partial<Record<ToolUIPart["state"], string>> = {
  "approval-requested": "waiting for a manager",
  "output-available": "paid",
  "output-denied": "declined",
  "output-error": "not possible",
};

function Refund({ call: { input, state } }: { call: ToolUIPart<Tools> }) {
  return (
    <p className={`refund ${state}`}>
      Refund of ${input?.amount} for {input?.id}: {STATES[state] ?? "under way"}
    </p>
  );
}
