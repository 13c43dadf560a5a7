// Runs any agent that says `adapter: langchain` as a LangChain agent, with the prompt and tools of its config.
import { ChatOpenAI } from "@langchain/openai";
import { AIMessage, createAgent, tool } from "langchain";
import type { AdapterReply, AdapterTask, JsonObject, Message, Plugin, PluginHost } from "@troupe/agents";

export default function langchain(host: PluginHost): Plugin {
  return {
    name: "langchain",
    // Its agents act only through Troupe's tools, so one that is interrupted may start over.
    adapters: [{ name: "langchain", idempotent: true, run: (task) => run(task, host) }],
  };
}

async function run(task: AdapterTask, host: PluginHost): Promise<AdapterReply> {
  const agent = createAgent({
    model: new ChatOpenAI({
      model: task.model?.name,
      apiKey: host.env("OPENAI_API_KEY"),
      configuration: { baseURL: host.env("OPENAI_BASE_URL") },
    }),
    systemPrompt: task.system,
    // Troupe still checks, runs and records each call.
    tools: task.tools.map(({ name, description, parameters, call }) =>
      tool((args) => call(args as JsonObject), {
        name,
        description,
        schema: structuredClone(parameters),
      })
    ),
  });
  const history = task.messages.filter((message) => message.role !== "tool" && !message.toolCalls).map(
    toTurn,
  );
  const { messages } = await agent.invoke({ messages: history }, {
    signal: task.signal,
  });
  const replies = messages.slice(history.length).filter((message) => AIMessage.isInstance(message));
  return {
    text: replies.at(-1)?.text ?? "",
    usage: replies.map(({ usage_metadata: used }) => ({
      inputTokens: used?.input_tokens ?? 0,
      outputTokens: used?.output_tokens ?? 0,
      cachedTokens: used?.input_token_details?.cache_read ?? 0,
    })),
  };
}

function toTurn({ role, content }: Message): { role: string; content: string } {
  if (typeof content === "string") return { role, content };
  return {
    role,
    content: content.map((part) => part.type === "text" ? part.text : "").join(
      "\n",
    ),
  };
}
