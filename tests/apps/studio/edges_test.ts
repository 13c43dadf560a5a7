import assert from "node:assert/strict";
import { createHandler, serve } from "../../../apps/server/mod.ts";
import { browserTest } from "../../support/browser.ts";
import { afterTool, says, teamWith } from "../../support/team.ts";
import { lit, press, say, script, startTheatre } from "./theatre.ts";

const MARKUP = `<img src=x onerror="alert(1)"><script>alert(2)</script><b id="made">bold</b>`;

browserTest("the studio meets odd text, keys and faults", async (step) => {
  // The policy is off, so that this tests the rendering and not the second line of defence.
  await step("markup from a user, a model and a tool stays text", async (page) => {
    const text =
      `${MARKUP}\n\n**Strong** ${MARKUP} [bad](javascript:alert(3)) [good](https://example.com/) ` +
      "![picture](https://example.com/picture.png)\n\n| a |\n| - |\n| <i>cell</i> |";
    const call = ["publish", { [MARKUP]: MARKUP, file: "safe\u202Etxt.exe" }] as const;
    await using theatre = await startTheatre(
      (request) => afterTool(request) ? { text, thinking: MARKUP } : { calls: [call] },
      {},
      MARKUP,
    );
    await page.goto(`${theatre.url}/studio#/chat/publisher`);
    await say(page, MARKUP);
    await lit(page, "publisher: waiting");
    assert.deepEqual(await page.locator(".approval dd").allTextContents(), [MARKUP, "safe\\u{202e}txt.exe"]);
    await press(page, "Approve");
    await lit(page, "publisher: completed");
    await page.getByRole("button", { name: /^publish completed/ }).click();

    assert.equal(await page.locator(".details pre").textContent(), MARKUP);
    assert.equal(await page.locator(".asked").textContent(), MARKUP);
    assert.equal((await page.locator(".reply").innerText()).split(MARKUP).length, 3);
    assert.equal(await page.locator(".reply strong").textContent(), "Strong");
    assert.equal(await page.locator(".reply td").textContent(), "<i>cell</i>");
    assert.deepEqual(
      await page.locator(".reply a").evaluateAll((links) => links.map((link) => link.getAttribute("href"))),
      ["https://example.com/", "https://example.com/picture.png"],
    );
    assert.equal(await page.locator("main :is(img, script, b, i)").count(), 0);
  }, { bypassCSP: true });

  await step("it asks for the key, refuses a wrong one, and streams with the right one", async (page) => {
    await using theatre = await startTheatre(script, { apiKey: "open-sesame" });
    await page.goto(`${theatre.url}/studio#/chat/writer`);
    for (const wrong of ["guess", "ключ"]) {
      await page.reload();
      await page.getByLabel("API key").fill(wrong);
      await press(page, "Sign in");
      await page.getByText("not this server's key").waitFor();
    }
    await page.getByLabel("API key").fill(" open-sesame ");
    await press(page, "Sign in");
    await say(page, "Go");
    await lit(page, "writer: completed");
  });

  await step("it names a broken config, an unknown run and a server that has gone", async (page) => {
    await using broken = await serve(() => Promise.reject(new Error("Line 3 is wrong.")), {
      port: 0,
      onError() {},
    });
    await page.goto(`${broken.url}/studio#/inbox`);
    await page.getByText("Line 3 is wrong.").waitFor();

    await using theatre = await startTheatre();
    await page.goto(`${theatre.url}/studio#/runs/nothing`);
    await page.getByText("This run cannot be shown").waitFor();
    await page.getByRole("link", { name: "writer" }).click();
    await page.getByText("Start with variables").click();
    await page.getByLabel("Variables as JSON").fill("[1]");
    await say(page, "Keep this");
    await page.getByText("must be a JSON object").waitFor();
    await page.getByLabel("Variables as JSON").fill("");
    await theatre.close();
    await press(page, "Send");
    await page.locator(".composer").getByText("The server does not answer").waitFor();
    assert.equal(await page.getByLabel("Message", { exact: true }).inputValue(), "Keep this");
  });

  await step("a chart that cannot be laid out leaves the chat working", async (page) => {
    await using theatre = await startTheatre();
    await page.route("**/chart", (route) => route.fulfill({ json: { nodes: [{}], edges: [] } }));
    await page.goto(`${theatre.url}/studio#/chat/writer`);
    await say(page, "Go");
    await page.locator(".reply", { hasText: "writer spoke" }).waitFor();
    await page.getByText("This chart cannot be drawn").waitFor();
  });

  await step("it works under a prefix, in a narrow window, in either theme", async (page) => {
    const troupe = await teamWith(says);
    troupe.member("writer");
    const handler = createHandler(troupe, { basePath: "/team" });
    await using host = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      (request) =>
        new URL(request.url).pathname.startsWith("/team/")
          ? handler(request)
          : Response.json({}, { status: 404 }),
    );
    await using _closedFirst = troupe;
    await page.goto(`http://127.0.0.1:${host.addr.port}/team/studio/`);
    await say(page, "W".repeat(300));
    await lit(page, "writer: completed");
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 360);

    const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
    const dark = await background();
    await press(page, "Menu");
    await press(page, "Theme: system");
    await page.reload();
    await lit(page, "writer: completed");
    assert.deepEqual([dark === await background(), await background()], [false, "rgb(255, 255, 255)"]);

    await page.goto(`http://127.0.0.1:${host.addr.port}/team/`);
    await page.locator("api-request[path='/agents']").getByRole("button", { name: /^try$/i }).click();
    await page.locator("api-request[path='/agents']").getByText('"writer"').first().waitFor();
  }, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });

  await step("the API docs execute a request, with the key", async (page) => {
    await using theatre = await startTheatre(script, { apiKey: "open-sesame" });
    await page.goto(theatre.url);
    await page.getByPlaceholder("api-token").fill("open-sesame");
    await page.getByRole("button", { name: /^set$/i }).click();
    const operation = page.locator("api-request[path='/agents/{name}/execute']");
    await operation.locator("input[data-pname=name]").fill("writer");
    await operation.locator("textarea.request-body-param-user-input").fill('{"message": "From the docs"}');
    await operation.getByRole("button", { name: /^try$/i }).click();
    await operation.getByText("writer spoke").first().waitFor();
    assert.equal(theatre.troupe.requests[0].messages[0].content, "From the docs");
  });
});
