import type { VNode } from "preact";
import { route } from "../api.ts";
import { plainText } from "../format.ts";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { Asked, Reply } from "../run/transcript.tsx";
import type { WireMessage } from "../wire.ts";

/** The earlier turns of a stored conversation, with their tool calls. */
export function History({ messages }: { messages: readonly WireMessage[] }): VNode {
  return (
    <>
      {messages.map((message, index) => (
        <Said
          key={message.id}
          message={message}
          later={() => messages.slice(index + 1)}
        />
      ))}
    </>
  );
}

function Said({ message, later }: { message: WireMessage; later(): readonly WireMessage[] }): VNode | null {
  const { id, role, content, agent, tool_calls: calls = [] } = message;
  if (role === "user") {
    // The message that opens a run has the run's id.
    const opensRun = later()[0]?.id.startsWith(`${id}/`);
    return (
      <>
        <Asked content={content} />
        {opensRun && <a class="aside opens" href={route`#/runs/${id}`}>Open this run</a>}
      </>
    );
  }
  if (role !== "assistant") return null;
  return (
    <>
      {content.length > 0 && <Reply speaker={agent} text={plainText(content)} />}
      {calls.map((call) => {
        const result = later().find((each) => each.tool_call_id === call.id);
        const status = !result ? "cancelled" : result.is_error ? "failed" : "completed";
        return (
          <details key={call.id} class="past">
            <summary class="deed" data-status={status}>
              <Icon name={status} />
              <span>
                {agent} <code>{call.name}</code>
              </span>
            </summary>
            <Fields values={call.arguments} />
            {result && <pre tabIndex={0}>{plainText(result.content)}</pre>}
          </details>
        );
      })}
    </>
  );
}
