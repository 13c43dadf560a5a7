import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { OutcomeUnknownError } from "../../../core/contracts/outcome.ts";
import { builtinTools } from "../../../plugins/tools/mod.ts";
import { until } from "../../support/cli.ts";
import { folder, load } from "./fixture.ts";

function hasEnded(pid) {
  try {
    process.kill(Number(pid), 0);
    // An orphan stays a zombie where nothing reaps it, as in many containers.
    return existsSync("/proc") &&
      /\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
}

Deno.test("a command waits for approval unless the allow-list names it", () => {
  const { approval } = load(builtinTools, {
    toolSettings: { run_command: { allow: ["ls", "git status"] } },
  }).tool("run_command");
  const waits = (command, ...args) => approval({ command, args });
  assert.deepEqual([waits("ls", "-l"), waits("git", "status", "-s")], [false, false]);
  assert.deepEqual([
    waits("git"),
    waits("git", "push"),
    waits("./ls"),
    waits("ls -l"),
  ], [true, true, true, true]);
  assert.equal(load(builtinTools).tool("run_command").approval({ command: "ls" }), true);
});

Deno.test("arguments meet no shell, and the environment holds no keys", async () => {
  const { call } = load(builtinTools, {
    env: { PATH: process.env.PATH, OPENAI_API_KEY: "sk-test", SHOP: "x" },
  });
  const echoed = await call("run_command", { command: "echo", args: ["$PATH; *", "`id`"] });
  assert.deepEqual(echoed, { exit_code: 0, stdout: "$PATH; * `id`\n", stderr: "" });
  assert.equal((await call("run_command", { command: "env" })).stdout, `PATH=${process.env.PATH}\n`);
  await assert.rejects(call("run_command", { command: "echo hi" }), /no such program. There is no shell/);
});

Deno.test("a command that cannot start says that nothing happened", async () => {
  const run = (args, run_command = {}) =>
    load(builtinTools, { toolSettings: { run_command } }).call("run_command", args);
  await assert.rejects(run({ command: "no-such-program" }), { name: "NotDoneError" });
  await assert.rejects(run({ command: "echo", args: ["a\0b"] }), { name: "NotDoneError" });
  await assert.rejects(run({ command: "echo" }, { root: "no/such/folder" }), { name: "NotDoneError" });
});

Deno.test("a failure gives its exit code, and long output is cut", async () => {
  const { call } = load(builtinTools, { toolSettings: { run_command: { max_bytes: 4 } } });
  const args = ["-c", "yes | head -c 1000000; echo no >&2; exit 3"];
  assert.deepEqual(await call("run_command", { command: "sh", args }), {
    exit_code: 3,
    stdout: "y\ny\n\n[Cut: 1000000 bytes in all.]",
    stderr: "no\n",
  });
});

Deno.test("a program that prints without end is stopped, and the start of its output is kept", async () => {
  const { call } = load(builtinTools, { toolSettings: { run_command: { max_bytes: 4 } } });
  const { signal, stdout } = await call("run_command", { command: "yes" });
  assert.equal(signal, "SIGKILL");
  assert.match(stdout, /^y\ny\n\n\[Cut: the program was stopped/);
});

Deno.test("a command's children end when it is cancelled, and when it exits", async () => {
  using files = folder();
  const { call } = load(builtinTools, { toolSettings: { run_command: { root: files.dir } } });
  const cancel = new AbortController();
  const args = ["-c", "trap '' TERM; sleep 60 & echo $! > new; mv new pid; wait"];
  const running = call("run_command", { command: "sh", args }, { signal: cancel.signal });
  await until("the child to start", () => existsSync(files.path("pid")));
  const pid = readFileSync(files.path("pid"), "utf8").trim();
  assert.equal(hasEnded(pid), false);
  cancel.abort(new Error("enough"));
  await assert.rejects(running, /enough/);
  await assert.rejects(running, OutcomeUnknownError);
  await until("the child to end", () => hasEnded(pid));

  const { stdout } = await call("run_command", { command: "sh", args: ["-c", "sleep 60 & echo $!"] });
  assert.match(stdout, /^\d+\n$/);
  await until("the orphan to end", () => hasEnded(stdout.trim()));
});
