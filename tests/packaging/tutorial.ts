// Follows docs/tutorial.md as a reader does, in a real terminal and a real browser. The files, the edits, the
// commands, the keys to type and the outputs all come from the page. It needs the npm registry, tmux and Node
// 22.18 or later.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { setTimeout } from "node:timers/promises";
import { launchBrowser } from "../support/browser.ts";
import { cloneTo, exec, read } from "../support/checkout.ts";
import { tempFolder } from "../support/team.ts";

const PROMPT = "READY>";
const FILE = /Save this as `(?<file>[^`]+)`:\n\n```.*\n(?<content>[^]*?)^```$/;
const EDIT = /In `(?<edited>[^`]+)`, change `(?<from>[^`]+)` to `(?<to>[^`]+)`/;
const COMMANDS = /^```sh\n(?<commands>[^]*?)\n```$(?:\n\n```text\n(?<output>[^]*?)\n```$)?/;
const CHAT = /Open that address, and send `(?<message>[^`]+)`.*the clerk answers `(?<answer>[^`]+)`/;
const ACTION = new RegExp([FILE, EDIT, COMMANDS, CHAT].map(({ source }) => source).join("|"), "gm");
/** A line of output that ends with what the reader types. */
const QUESTION = /^ +(\S.*\? .*:) (.+)$/gm;

/** `…` alone stands for any lines, and in a line for any text. */
function patternOf(output) {
  const lines = output.split("\n").map((line) =>
    line === "…" ? "(?:.*\n)*" : `${line.split("…").map(RegExp.escape).join(".*")}\n`
  );
  return new RegExp(`^${lines.join("")}$`);
}

async function openTerminal(folder) {
  const tmux = (...args) => exec(["tmux", "-u", "-S", folder.file("tmux"), ...args], folder.path);
  const env = [
    `PS1=${PROMPT}`,
    "HISTFILE=/dev/null",
    "TROUPE_MODEL=",
    "TROUPE_STORE=",
    "npm_config_update_notifier=false",
    "npm_config_audit=false",
    "npm_config_progress=false",
    "npm_config_prefer_offline=true",
  ];
  await tmux("-f", "/dev/null", "new", "-d", "-x", "200", "-y", "200", "env", ...env, "bash", "--norc");
  const screen = async () => (await tmux("capture-pane", "-p")).trimEnd();
  return {
    press: (key) => tmux("send-keys", key),
    async type(line) {
      await tmux("send-keys", "-l", line);
      await tmux("send-keys", "Enter");
    },
    /** Resolves to the screen, once it passes the test. The limit leaves time for npm to build the package. */
    async until(test) {
      for (const end = Date.now() + 600_000; Date.now() < end; await setTimeout(100)) {
        const text = await screen();
        if (test(text)) return text;
      }
      assert.fail(`The terminal is stuck at:\n${await screen()}`);
    },
    [Symbol.asyncDispose]: () => tmux("kill-server"),
  };
}

const isIdle = (screen) => screen.endsWith(PROMPT);

async function clear(terminal) {
  await terminal.until(isIdle);
  await terminal.press("C-l");
  await terminal.until((screen) => screen === PROMPT);
}

/** The page shows the output of a block's last command. Any other must succeed. */
async function runBlock(terminal, commands, output, isServer) {
  const lines = commands.split("\n");
  const shown = output === undefined ? undefined : lines.pop();
  for (const line of lines) {
    await clear(terminal);
    await terminal.type(`${line}; echo "exit $?"`);
    assert.match(await terminal.until((screen) => /exit \d+\n/.test(screen)), /^exit 0$/m);
  }
  if (shown === undefined) return;

  await clear(terminal);
  await terminal.type(shown);
  const hasEnded = (screen) => screen !== PROMPT && isIdle(screen);
  for (const [, question, keys] of output.matchAll(QUESTION)) {
    const screen = await terminal.until((screen) => screen.endsWith(":") || hasEnded(screen));
    assert.ok(screen.endsWith(question), screen);
    await terminal.type(keys);
    await terminal.until((next) => next.includes(`${question} ${keys}`));
  }
  const screen = await terminal.until((screen) => hasEnded(screen) || isServer && screen.includes("\n"));
  const printed = screen.slice(screen.indexOf("\n") + 1).replace(PROMPT, "").trim();
  assert.match(`${printed}\n`, patternOf(output));
}

async function chat(url, message, answer, ledger) {
  const payments = async () => (await readFile(ledger, "utf8")).split("\n").length - 1;
  const before = await payments();
  await using browser = await launchBrowser();
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByRole("textbox").fill(message);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await page.getByRole("textbox").fill("Hello?");
  await page.keyboard.press("Enter");
  assert.match(await page.getByRole("alert").textContent(), /^Your last message is waiting for approval\./);
  await page.reload();
  assert.equal(await payments(), before);
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText(answer).waitFor();
  assert.deepEqual(await page.locator("p").allTextContents(), [message, answer]);
  assert.equal(await payments(), before + 1);

  await page.goto(`${url}/studio`);
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  await page.getByText("Please refund C3.").first().waitFor();
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

Deno.test("the tutorial does what it shows", async (t) => {
  await using folder = await tempFolder();
  await cloneTo(folder.file("troupe"), /^(?!tests\/)/);
  const port = await freePort();
  const tutorial = read("docs/tutorial.md")
    .replaceAll("/path/to/troupe", folder.file("troupe"))
    .replaceAll("8000", port);
  const inProject = (name) => folder.file(`shop/${name}`);
  await using terminal = await openTerminal(folder);

  const sections = tutorial.split(/^## /m).filter((section) => /^\d/.test(section));
  assert.ok(sections.length >= 7);
  for (const section of sections) {
    const hasPassed = await t.step(section.split("\n")[0], async () => {
      assert.doesNotMatch(section.replace(ACTION, ""), /```/, "A block of the page is not tested.");
      for (const { groups } of section.matchAll(ACTION)) {
        const { file, content, edited, from, to, commands, output, message, answer } = groups;
        if (file) {
          await writeFile(inProject(file), content);
        } else if (edited) {
          const text = await readFile(inProject(edited), "utf8");
          assert.ok(text.includes(from), `${edited} has no ${from}`);
          await writeFile(inProject(edited), text.replace(from, to));
        } else if (commands) {
          await runBlock(terminal, commands, output, commands.endsWith("node server.ts"));
        } else {
          await chat(`http://127.0.0.1:${port}`, message, answer, inProject("ledger.txt"));
          await terminal.press("C-c");
        }
      }
    });
    if (!hasPassed) break;
  }
});
