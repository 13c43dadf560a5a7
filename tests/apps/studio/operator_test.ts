import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { serve } from "../../../apps/server/mod.ts";
import { browserTest } from "../../support/browser.ts";
import { Project } from "../../support/cli.ts";
import { until } from "../../support/team.ts";
import { hire, PLANTED } from "./company.ts";
import { seed } from "./seed.ts";
import { cellsOf, press, stateIs } from "./theatre.ts";

const USERS = {
  boss: { userId: "boss", operator: true },
  ann: { userId: "ann", labels: { tenant: "acme" }, canApprove: true },
  bob: { userId: "bob", labels: { tenant: "birch" }, canApprove: true },
};

/** Presses Tab until a control has the focus, and then these keys. */
async function byKeyboard(page: Page, control: Locator, ...keys: string[]) {
  const element = await control.elementHandle();
  for (let count = 0; !await element!.evaluate((it) => it === it.ownerDocument.activeElement); count++) {
    assert.ok(count < 120, `Tab does not reach ${control}`);
    await page.keyboard.press("Tab");
  }
  for (const key of keys) await page.keyboard.press(key);
}

browserTest("an operator works on a store of 500 runs in three tenants", async (step) => {
  await using project = new Project();
  const store = `${project.dir}/troupe.db`;
  const troupe = await hire(store, `${project.dir}/ledger`);
  await seed(troupe);
  const valid = new Map(Object.entries(USERS));
  const authenticate = (request: Request) =>
    valid.get(
      request.headers.get("authorization")?.slice("Bearer ".length) ?? request.headers.get("x-login")!,
    );
  await using server = await serve(() => Promise.resolve(troupe), {
    port: 0,
    graceMs: 0,
    worker: false,
    authenticate,
  });
  const asBoss = { extraHTTPHeaders: { "x-login": "boss" }, timezoneId: "Pacific/Auckland" };
  const open = (page: Page, address: string) => page.goto(`${server.url}/studio#/${address}`);
  const terminal = async (...args: string[]) => (await project.run(...args, "--store", store)).stdout;
  const rowsIn = (text: string) => text.trim().split("\n").map((line) => line.trim().split(/ {2,}/));

  await step("each figure is the command line's", async (page) => {
    assert.equal((await troupe.runs.list({ limit: 1000 })).length, 500);
    await open(page, "usage");
    await page.getByLabel("Grouping").selectOption("By desk");
    await page.getByRole("row", { name: /^north/ }).waitFor();
    await page.getByLabel("Grouping").selectOption("By tenant");
    const now = new Date();
    const [lastMonth, thisMonth] = [-1, 0].map((later) =>
      new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + later)).toISOString()
    );
    const periods = {
      "Since 30 days ago": ["--since", "30d"],
      "Last month": ["--since", lastMonth, "--until", thisMonth],
    };
    for (const [period, flags] of Object.entries(periods)) {
      await page.getByLabel("Period").selectOption(period);
      const printed = rowsIn(
        (await terminal("usage", "--by", "labels.tenant", ...flags)).replace("(none)", "None"),
      );
      assert.deepEqual((await cellsOf(page.getByLabel("Where it went"))).sort(), printed.slice(1).sort());
      assert.ok(printed.length > 3);
    }
    await page.getByLabel("Period").selectOption("Choose the days");
    await page.getByLabel("First day").fill(now.toISOString().slice(0, 10));
    await page.getByRole("row", { name: /^acme.*\$0\.\d{4} \+ unknown$/ }).waitFor();
    await press(page, "Show all 16 accounts");
    const spent = JSON.parse(await terminal("usage", "--by", "user", "--since", thisMonth, "--json")).rows
      .map((row) => {
        const tokens = (row.input_tokens + row.output_tokens).toLocaleString("en");
        return `${row.key ?? "Shared"}${row.tenant ? ` of ${row.tenant}` : ""}${tokens} tokens · 0%`;
      });
    assert.deepEqual((await page.locator(".account").allTextContents()).sort(), spent.sort());

    // A filter takes what its hint shows.
    await open(page, "runs");
    const ofNoTenant = page.getByText("Refund 43");
    await ofNoTenant.waitFor();
    const label = page.getByRole("textbox", { name: "Label" });
    await label.fill((await label.getAttribute("placeholder"))!);
    await label.press("Enter");
    await page.waitForURL(/label=tenant/);
    await ofNoTenant.waitFor({ state: "detached" });
    await page.getByText("Refund 42").waitFor();
    const hints = await page.getByRole("search").locator("input:not([type=date])")
      .evaluateAll((all) => all.map((box) => box.placeholder));
    assert.deepEqual(hints, ["The whole id", "tenant:acme"]);
    const listed = await page.locator("tbody tr").evaluateAll((rows) =>
      rows.map((row) => [
        row.querySelector(".named small").title,
        row.querySelector(".named a").textContent,
        row.querySelector(".status").textContent,
        row.querySelector(".cost").firstChild.textContent.replace(/.*unknown/, "-"),
      ])
    );
    const printed = rowsIn(await terminal("runs", "list", "--label", "tenant=acme")).slice(1);
    assert.deepEqual(listed, printed.map(([id, name, status, _age, cost]) => [id, name, status, cost]));
    assert.equal(listed.length, 50);

    await open(page, "audit");
    await page.getByRole("row", { name: /undid/ }).waitFor();
    const { entries } = JSON.parse(await terminal("audit", "--json"));
    const times = await page.evaluate(
      (all) =>
        all.map(({ time }) =>
          new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" })
        ),
      entries,
    );
    assert.deepEqual(
      (await cellsOf(page.getByRole("table"))).map((cells) => cells.slice(0, 4)),
      entries.map(({ by, action, tool, name, run_id: id }, index) => [
        times[index],
        by ?? "Not named",
        `${action} ${tool ?? ""}`,
        `${name} ${id}`,
      ]),
    );

    await open(page, "runs/stut");
    await stateIs(page, "completed");
    const spend = await page.locator(".spend").innerText();
    assert.ok((await terminal("runs", "show", "stutter")).split("\n").includes(spend), spend);
    await page.getByRole("button", { name: /^lab\/large/ }).click();
    await page.getByText("also has 4 attempts that broke off").waitFor();
    await page.getByLabel("Moment").press("Home");
    await stateIs(page, "running");
    assert.match(await page.locator(".spend").innerText(), /^0 model calls.*\$0\.00$/);

    await open(page, "queue");
    await page.getByLabel("Tenants").waitFor();
    const { tenants } = JSON.parse(await terminal("queue", "--json"));
    assert.deepEqual(
      (await cellsOf(page.getByLabel("Tenants"))).map((cells) => cells.slice(0, 4).join()),
      tenants.map(({ tenant, pending, running, waiting }) =>
        [tenant ?? "None", pending, running, waiting].join()
      ),
    );

    await open(page, "schedules");
    await page.getByRole("row", { name: /Asia\/Tokyo.*waiting.*3:00:00.AM GMT\+9.*is skipped/ }).waitFor();
    await page.getByRole("link", { name: "new_year" }).click();
    await page.getByText("Refund 43").waitFor();
    assert.equal(await page.locator("tbody tr").count(), 1);
  }, asBoss);

  await step("each person has their own inbox, and can leave it", async (page) => {
    async function signIn(token: string) {
      await page.getByLabel("API key").fill(token);
      await press(page, "Sign in");
      await page.getByLabel("Signed in as").getByText(token).waitFor();
      await page.locator(".approval").first().waitFor();
      return await page.locator(".approval h3").allInnerTexts();
    }
    await open(page, "inbox");
    assert.deepEqual(await signIn("ann"), ["clerk wants to call refund"]);
    valid.delete("ann");
    await page.getByText("Your login has ended").waitFor();
    assert.deepEqual(await signIn("bob"), ["clerk wants to call send_mail"]);
    assert.equal(await page.getByText(PLANTED).count(), 0, "a tool's result is for operators");
    await press(page, "Deny");
    await page.getByText("It has been answered.").waitFor();
    await press(page, "Sign out");
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
  });

  await step("at 390 px no screen is cut off, and Back visits each", async (page) => {
    await troupe.run("clerk", "Mail", { runId: "mail2" }).result;
    const screens = {
      "inbox": page.getByLabel("approval: send_mail").getByRole("figure", { name: /read_mail.*support/ })
        .getByText(PLANTED),
      "inbox/other": page.getByLabel("signal: picked_up").getByText("A-17"),
      "runs?label=tenant:acme": page.getByText("which the customer says has not come").first(),
      "runs/may": page.getByText("2 child runs: 2 waiting"),
      "chat/intern": page.getByText("Talk to intern"),
      "conversations": page.getByText("Look at order 480"),
      "usage": page.getByLabel("Where it went"),
      "schedules": page.getByLabel("Schedules"),
      "queue": page.getByLabel("Tenants"),
      "audit": page.getByRole("table"),
    };
    for (const [address, sign] of Object.entries(screens)) {
      await open(page, address);
      await sign.waitFor();
      const cut = await page.locator("html, main :is(td, small, dd, h1, h3, .spend, .name)").evaluateAll((
        all,
      ) => all.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.textContent.slice(0, 60)));
      assert.deepEqual(cut, [], address);
    }
    for (const sign of Object.values(screens).reverse().slice(1)) {
      await page.goBack();
      await sign.waitFor();
    }
  }, { ...asBoss, viewport: { width: 390, height: 800 }, colorScheme: "dark" });

  await step(
    "by keyboard alone, forms are filled in, runs are resumed and a user is erased",
    async (page) => {
      const button = (name: string | RegExp, within: Page | Locator = page) =>
        within.getByRole("button", { name, exact: true, disabled: false });
      const goTo = (name: string | RegExp) =>
        byKeyboard(page, page.getByRole("link", { name, exact: true }), "Enter");
      const type = async (label: string, text: string) => {
        await byKeyboard(page, page.getByLabel(label, { exact: true }).last());
        await page.keyboard.type(text);
      };
      const valueFor = async (runId) => (await troupe.store.commands(runId, 0))[0];

      await open(page, "runs/claim");
      await byKeyboard(
        page,
        page.getByLabel("amount"),
        "1",
        "2",
        ".",
        "5",
        "Tab",
        "b",
        "Tab",
        "n",
        "Tab",
        "Tab",
        "Space",
      );
      await type("zip_code (optional)", "0150");
      await byKeyboard(page, button("Answer"), "Enter");
      await stateIs(page, "pending");
      assert.deepEqual(await valueFor("claim"), {
        ...await valueFor("claim"),
        value: {
          amount: 12.5,
          reason: "broken",
          urgent: false,
          proofs: ["receipt"],
          address: { zip_code: "0150" },
        },
      });

      await open(page, "inbox/other");
      await byKeyboard(page, page.getByLabel("parcel"), "7");
      await byKeyboard(page, button("Send the signal"), "Enter");
      await page.getByText("The server has your answer.").waitFor();
      await troupe.cancel("fulfil");
      await page.getByText("The run took no answer to it.").waitFor();
      assert.deepEqual(await valueFor("fulfil"), { ...await valueFor("fulfil"), payload: { parcel: 7 } });

      await goTo("Queue");
      await type("Tenant", "birch\n");
      await page.waitForURL(/tenant=birch/);
      const failed = () =>
        troupe.runs.list({ status: "failed" }).then((runs) => runs.map(({ labels }) => labels!.tenant));
      const before = await failed();
      await byKeyboard(page, button("Find and resume"), "Enter");
      await button("Resume 3 runs").waitFor();
      assert.deepEqual(await failed(), before);
      await troupe.run("clerk", "Fail", { labels: { tenant: "birch" } }).result;
      await byKeyboard(page, button("Resume 3 runs"), "Enter");
      await page.getByText("More runs have failed meanwhile").waitFor();
      assert.deepEqual(await failed(), ["birch", ...before]);
      await byKeyboard(page, button("Resume 4 runs"), "Enter");
      await page.getByText("Resumed 4 runs.").waitFor();
      assert.deepEqual(await failed(), before.filter((tenant) => tenant !== "birch"));

      await goTo("Audit");
      await type("Done by", "bob\n");
      await until(async () => (await cellsOf(page.getByRole("table"))).length === 1);
      assert.deepEqual((await cellsOf(page.getByRole("table")))[0].slice(1, 4), [
        "bob",
        "denied send_mail",
        "clerk mail",
      ]);
      assert.deepEqual(
        (await troupe.audit({ action: "exported" })).entries,
        [],
        "to look at a run is not to export it",
      );

      const runsOf = async (tenant) => (await troupe.runs.list({ user: "user4", tenant })).length;
      const counts = [await runsOf("acme"), await runsOf("birch")];
      await byKeyboard(page, button("Erase a user"), "Enter");
      await type("User id", "user4");
      await type("Tenant", "acme");
      await byKeyboard(page, button("Erase for good"), "Enter");
      await page.getByText("Type the user's id twice").waitFor();
      await type("The user's id again", "user4");
      await byKeyboard(page, button("Erase for good"), "Enter");
      assert.match(await page.getByLabel("What was erased").innerText(), RegExp(`runs\\s+${counts[0]}\\b`));
      assert.deepEqual([await runsOf("acme"), await runsOf("birch")], [0, counts[1]]);
    },
    asBoss,
  );
});
