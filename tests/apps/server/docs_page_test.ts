import { browserTest } from "../../support/browser.ts";
import { served } from "./support.ts";

browserTest("the API docs", async (step) => {
  await step("a first Try works with nothing typed", async (page) => {
    await using server = await served();
    await page.goto(`${server.url}/docs/`);
    const replies = {
      "/agents/{name}/execute": "Heard What is",
      "/workflows/{name}/run": "workflow_name",
      "/runs": "run_id",
      "/v1/chat/completions": "chatcmpl-",
      "/v1/responses": "resp_",
      "/mcp": "Takes orders",
    };
    for (const [path, reply] of Object.entries(replies)) {
      const operation = page.locator(`api-request[path='${path}'][method=post]`);
      await operation.getByRole("button", { name: /^try$/i }).click();
      await operation.locator(".response-message.success").waitFor();
      await operation.getByText(reply).first().waitFor();
    }
  });
});
