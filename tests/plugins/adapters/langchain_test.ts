import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../../mod.ts";
import { startModelServer } from "../../support/model_server.ts";

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

Deno.test("the LangChain example runs a real LangChain agent inside a workflow", async () => {
  const call = {
    id: "c1",
    type: "function",
    function: { name: "calculator", arguments: '{"expression":"6*7"}' },
  };
  await using model = await startModelServer(({ n }) => {
    if (n === 2) return "Six sevens make 42.";
    const message = {
      role: "assistant",
      ...n ? { content: "It is 42." } : { content: null, tool_calls: [call] },
    };
    const usage = { prompt_tokens: 20, completion_tokens: 2, total_tokens: 22 };
    return { body: { id: `r${n}`, choices: [{ index: 0, message, finish_reason: "stop" }], usage } };
  });
  // A copy under tests/ finds LangChain among the tests' packages.
  const dir = mkdtempSync(pathOf("../../.example-"));
  try {
    for (const file of ["agents.yaml", "langchain_adapter.ts"]) {
      cpSync(pathOf(`../../../examples/langchain/${file}`), join(dir, file));
    }
    const env = { OPENAI_API_KEY: "test-key-123", OPENAI_BASE_URL: `${model.url}/v1` };
    await using troupe = await createTroupe({ config: join(dir, "agents.yaml"), env });
    const { content, error, toolsUsed, usage } = await troupe.run("lesson", "What is 6 times 7?").result;
    assert.deepEqual([error, content, toolsUsed], [null, "Six sevens make 42.", ["calculator"]]);
    assert.deepEqual([usage.modelCalls, usage.inputTokens], [3, 140]);
    assert.match(model.requests[0].headers["user-agent"], /langchain/i);
    assert.match(model.requests[1].results[0], /42/);
    assert.match(model.requests[2].raw, /It is 42\./);
  } finally {
    rmSync(dir, { recursive: true });
  }
});
