import assert from "node:assert/strict";
import * as fc from "fast-check";
import { APIS, assistant, call, result, served, tool, user } from "./support.ts";

const picture = { type: "image", mediaType: "image/png", data: "AAAA" };

const TURNS = {
  asks: (n) => [user(`Question ${n}`)],
  answers: (n) => [assistant(`Answer ${n}`)],
  saysNothing: () => [assistant("")],
  calls: (n) => {
    const calls = [call(`a${n}`), call(`b${n}`)];
    return [assistant("", calls), result(calls[1], [picture]), result(calls[0], `Result ${n}`)];
  },
};

for (const api of APIS) {
  Deno.test(`${api}: a body is the same, whatever was sent before it`, async () => {
    await using host = await served(api);
    const tools = [tool("ping")];
    const change = fc.record({ drop: fc.nat(3), turn: fc.constantFrom(...Object.keys(TURNS)) });
    await fc.assert(
      fc.asyncProperty(fc.array(change, { minLength: 3, maxLength: 8 }), async (changes) => {
        let messages = [user("Hello")];
        for (const [index, { drop, turn }] of changes.entries()) {
          const added = TURNS[turn](index);
          messages = messages.slice(0, drop === 3 ? 1 + (messages.length >> 1) : undefined);
          for (const message of added) {
            messages = [...messages, message];
            const reused = await host.sent({ messages, tools });
            assert.deepEqual(reused, await host.sent(structuredClone({ messages, tools })));
          }
        }
      }),
      { seed: 21, numRuns: 8 },
    );
  });

  Deno.test(`${api}: settings that were changed in place are sent`, async () => {
    await using host = await served(api);
    const request = { tools: [tool("ping")], settings: { extraParams: { tag: "first" } } };
    assert.match(JSON.stringify(await host.sent(request)), /"first"/);
    request.settings.extraParams.tag = "second";
    assert.match(JSON.stringify(await host.sent(request)), /"second"/);
  });
}
