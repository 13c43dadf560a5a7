import { launchBrowser } from "./support/browser.ts";
async function start(port = "0") {
  const p = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "main.ts"],
    cwd: "../examples/helpdesk",
    env: { PORT: port },
    stdout: "piped",
  }).spawn();
  const { value } = await p.stdout.pipeThrough(new TextDecoderStream()).values().next();
  return { p, url: value.match(/http\S+/)[0] };
}
let s = await start();
try {
  await using b = await launchBrowser();
  const c = await b.newContext({ viewport: { width: 800, height: 620 } });
  const page = await c.newPage();
  page.on("console", (m) => console.log("console", m.text()));
  page.on("pageerror", (e) => console.log(e));
  const say = async (t) => {
    await page.getByLabel("Message").fill(t);
    await page.getByRole("button", { name: "Send" }).click();
  };
  await page.goto(s.url);
  await say("What is your policy?");
  await page.getByText("30 days").waitFor();
  await page.reload();
  await page.locator(".assistant p").waitFor();
  console.log("after reload:", await page.locator("li p").allTextContents());
  await page.getByText("like a refund.").waitFor();
  await say("I want a refund");
  await page.getByRole("button", { name: "kettle" }).waitFor();
  await page.screenshot({ path: "/tmp/ui/1.png" });
  await page.getByRole("button", { name: "espresso" }).click();
  await page.getByText("waiting for a manager").waitFor();
  await page.waitForTimeout(500);
  s.p.kill("SIGKILL");
  await s.p.status;
  await page.getByRole("alert").waitFor();
  await page.screenshot({ path: "/tmp/ui/2.png" });
  s = await start(new URL(s.url).port);
  await page.getByRole("button", { name: "Try again" }).click();
  await page.waitForTimeout(1500);
  console.log(await page.locator("li p, [role=alert]").allTextContents());
  const m = await c.newPage();
  await m.goto(s.url + "/?user=acme-manager");
  await m.getByLabel("Amount").fill("300");
  await m.screenshot({ path: "/tmp/ui/3.png" });
  await m.getByRole("button", { name: "Approve" }).click();
  await page.getByText("for the espresso machine.").waitFor();
  await page.screenshot({ path: "/tmp/ui/4.png" });
  console.log(await page.locator("li p, [role=alert]").allTextContents());
} finally {
  s.p.kill("SIGKILL");
}
