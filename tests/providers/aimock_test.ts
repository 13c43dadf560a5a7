// The same loop against a mock that others wrote, in case ours shares a mistake with the providers.
import { createServer } from "@copilotkit/aimock";
import assert from "node:assert/strict";
import { APIS, listener, providersWith, requestOf, result, tool, turnOf, user } from "./support.ts";

for (const api of APIS) {
  Deno.test(`${api}: a tool loop runs against aimock`, async () => {
    const { server, url } = await createServer([
      {
        match: {
          predicate: ({ messages }) =>
            messages.some(({ role, content }) => role === "tool" && /21 °C/.test(`${content}`)),
        },
        response: { content: "It is 21 °C in Zürich, and the sun is out." },
      },
      {
        match: { userMessage: "weather", toolName: "get_weather" },
        response: { toolCalls: [{ name: "get_weather", arguments: '{"city":"Zürich"}' }] },
      },
    ], { port: 0, host: "127.0.0.1" });
    try {
      const provider = providersWith({
        mock: { api, baseUrl: api === "gemini" ? url : `${url}/v1` },
      }).get("mock");
      const { heard, stream } = listener();
      const request = requestOf({ tools: [tool("get_weather")], messages: [user("How is the weather?")] });
      const turn = turnOf(await provider.stream(request, stream));
      assert.deepEqual(turn.toolCalls!.map((call) => call.arguments), [{ city: "Zürich" }]);
      const messages = [...request.messages, turn, result(turn.toolCalls![0], "21 °C")];
      const { text } = await provider.stream({ ...request, messages }, stream);
      assert.deepEqual([text, heard.text], ["It is 21 °C in Zürich, and the sun is out.", text]);
    } finally {
      server.close();
      server.closeAllConnections();
    }
  });
}
