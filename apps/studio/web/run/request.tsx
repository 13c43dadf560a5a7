import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { MessageInit, RecordedRequest } from "../../../../mod.ts";
import { client } from "../api.ts";
import { counted, plainText } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { ContentView } from "../parts/content.tsx";
import { Problem } from "../parts/notices.tsx";

const LATEST_MESSAGES = 12;

/** A request as one text, to compare with another. */
export function textOfRequest({ system, messages, tools }: RecordedRequest): string {
  return [
    `system: ${system}`,
    ...messages.map((message) =>
      `${message.role}: ${[plainText(message.content), ...callsIn(message)].join("\n")}`
    ),
    ...tools.map(({ name, description, parameters }) =>
      `tool ${name}: ${description} ${JSON.stringify(parameters)}`
    ),
  ].join("\n\n");
}

function callsIn({ toolCalls: calls = [] }: MessageInit): string[] {
  return calls.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`);
}

/** What a model was asked, as it was then. */
export function RequestView({ runId, seq }: { runId: string; seq: number }): VNode | null {
  const { value, error } = useLoaded(`${runId} ${seq}`, () => client.runs.request(runId, seq));
  const [showsAll, setShowsAll] = useState(false);
  if (!value) {
    return <Problem error={error && { message: `The request cannot be shown. ${error.message}` }} />;
  }
  const { system, messages, tools } = value;
  const hidden = showsAll ? 0 : Math.max(0, messages.length - LATEST_MESSAGES);
  return (
    <section class="request" aria-label="What the model was asked">
      <h4>What the model was asked</h4>
      <dl class="fields">
        <dt>system</dt>
        <dd class="string">{system || <span class="quiet">None</span>}</dd>
        {hidden > 0 && (
          <dd class="across">
            <button type="button" onClick={() => setShowsAll(true)}>
              Show {counted(hidden, "earlier message")}
            </button>
          </dd>
        )}
        {messages.slice(hidden).map((message, index) => (
          <MessageRow
            key={hidden + index}
            message={message}
          />
        ))}
      </dl>
      <h4>{tools.length ? "Tools offered" : "No tools were offered"}</h4>
      {tools.map(({ name, description, parameters }) => (
        <details key={name}>
          <summary>
            <code>{name}</code>
          </summary>
          <pre tabIndex={0}>{`${description}\n\n${JSON.stringify(parameters, null, 2)}`}</pre>
        </details>
      ))}
    </section>
  );
}

function MessageRow({ message }: { message: MessageInit }): VNode {
  return (
    <>
      <dt>{message.role}</dt>
      <dd class="string">
        <ContentView content={message.content} />
        {callsIn(message).map((call, index) => <span key={index} class="part call">{call}</span>)}
      </dd>
    </>
  );
}
