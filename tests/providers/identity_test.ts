import assert from "node:assert/strict";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { createTroupe } from "../../mod.ts";
import { type Api, framesOf, startModelServer } from "../support/model_server.ts";
import { APIS, served } from "./support.ts";

const [id, model] = ["reply_1", "m-2030"];

function namedFrames(api: Api) {
  const frames = framesOf(api, { text: "Hi there" });
  if (api === "gemini") Object.assign(frames[0], { responseId: id, modelVersion: model });
  else {
    const holder = { chat: frames[0], responses: frames.at(-1).response, anthropic: frames[0].message }[api];
    Object.assign(holder, { id, model });
  }
  return frames;
}

for (const api of APIS) {
  Deno.test(`${api}: a reply names its id and the model that answered, where the host does`, async () => {
    await using host = await served(api, [{ frames: namedFrames(api) }, "Hi"]);
    const named = await host.ask();
    assert.deepEqual([named.responseId, named.responseModel], [id, model]);
    const unnamed = await host.ask();
    assert.ok(!("responseId" in unnamed || "responseModel" in unnamed));
  });
}

Deno.test("an AI SDK model given as an agent's model answers, and its event names the reply", async () => {
  await using host = await startModelServer(() => ({ frames: namedFrames("chat") }));
  const named: unknown[] = [];
  await using troupe = await createTroupe({
    env: {},
    plugins: [{
      name: "listener",
      onEvent(event) {
        if (event.type === "model.completed") named.push([event.responseId, event.responseModel]);
      },
    }],
  });
  const lab = createOpenAICompatible({ name: "lab", baseURL: host.url });
  assert.equal(await troupe.run(troupe.agent({ name: "clerk", model: lab("m") }), "Go").text(), "Hi there");
  assert.deepEqual(named, [[id, model]]);
});
