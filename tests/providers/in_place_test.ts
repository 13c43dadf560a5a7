import assert from "node:assert/strict";
import { APIS, assistant, call, result, served, tool, user } from "./support.ts";

const objectOf = (name) => ({ type: "object", properties: { [name]: { type: "number" } } });

/** Each puts the word `changed` into a request. */
const CHANGES = {
  "a setting": ({ settings }) => settings.extraParams.tag = "changed",
  "the list of tools": ({ tools }) => tools.splice(1, 1, tool("changed")),
  "a tool's schema": ({ tools }) => Object.assign(tools[0].parameters, objectOf("changed")),
  "the answer's schema": ({ outputSchema }) => Object.assign(outputSchema, objectOf("changed")),
  "a part of a message": ({ messages }) => messages[0].content[0].text = "changed",
  "a call's arguments": ({ messages }) => messages[1].toolCalls[0].arguments.to = "changed",
};

for (const api of APIS) {
  Deno.test(`${api}: a request that was changed in place is sent as it now stands`, async () => {
    await using host = await served(api, ["Hi"], { name: "azure", env: () => ({ AZURE_API_KEY: "dummy" }) });
    for (const [name, change] of Object.entries(CHANGES)) {
      const ping = call("a");
      const request = {
        tools: [tool("ping"), tool("pay")],
        outputSchema: objectOf("total"),
        messages: [user([{ type: "text", text: "Hello" }]), assistant("", [ping]), result(ping, "pong")],
        settings: { extraParams: { tag: "first" } },
      };
      await host.ask(request);
      change(request);
      const sent = await host.sent(request);
      assert.match(JSON.stringify(sent), /changed/, name);
      assert.deepEqual(sent, await host.sent(structuredClone(request)), name);
    }
  });
}
