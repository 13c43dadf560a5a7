import assert from "node:assert/strict";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import process from "node:process";
import { OutcomeUnknownError } from "../../../core/contracts/outcome.ts";
import { builtinTools } from "../../../plugins/tools/mod.ts";
import { until } from "../../support/cli.ts";
import { folder, load, serve } from "./fixture.ts";

function shellIn({ dir, path }, { root = ".", sandbox = true, PATH = process.env.PATH } = {}) {
  const { call } = load(builtinTools, {
    dir,
    toolSettings: { run_command: { root, sandbox } },
    store: { location: path("data/runs.db") },
    env: { PATH, OPENAI_API_KEY: "sk-test" },
  });
  const sh = (script, context) => call("run_command", { command: "bash", args: ["-c", script] }, context);
  return { call, sh };
}

Deno.test("a sandboxed command changes its root, and neither sees nor changes what is beside it", async () => {
  using files = folder({ "work/in.txt": "hello", "beside.txt": "hunter2" });
  symlinkSync("../beside.txt", files.path("work/link"));
  const { sh } = shellIn(files, { root: "work" });
  assert.deepEqual(await sh("cp in.txt out.txt; cat out.txt; exit 3"), {
    exit_code: 3,
    stdout: "hello",
    stderr: "",
  });
  assert.ok(existsSync(files.path("work/out.txt")));
  assert.doesNotMatch(
    (await sh("cat ../beside.txt link; env; echo x > ../new.txt")).stdout,
    /hunter2|sk-test/,
  );
  assert.deepEqual(readdirSync(files.dir).sort(), ["beside.txt", "work"]);
  const { stdout } = await sh(
    "for p in / /usr /etc .; do test -w $p && echo $p; done; grep CapEff /proc/self/status",
  );
  assert.match(stdout, /^\.\nCapEff:\s+0+\n$/);
});

Deno.test("a sandboxed command has no network", async () => {
  using files = folder();
  await using server = await serve((_request, response) => response.end("reached"));
  const script =
    `exec 3<>/dev/tcp/127.0.0.1/${server.port} && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`;
  assert.match((await shellIn(files, { sandbox: false }).sh(script)).stdout, /reached/);
  assert.match((await shellIn(files).sh(script)).stderr, /refused|unreachable/);
  assert.equal(server.requests.length, 1);
});

Deno.test("environment files and the store are out of view, and the config cannot be changed", async () => {
  const hidden = [
    "values",
    "app/.env.local",
    ".troupe/log",
    "data/runs.db",
    "data/runs.db-wal",
    "data/runs.db-knowledge/a",
  ];
  const content = {
    ...Object.fromEntries(hidden.map((name) => [name, "hunter2"])),
    "agents.yaml": "agents: []",
  };
  using files = folder({ ...content, "data/plain.txt": "plain" });
  symlinkSync("values", files.path(".env"));
  const { sh } = shellIn(files);
  assert.equal((await sh(`cat .env ${hidden.join(" ")} data/plain.txt`)).stdout, "plain");
  await sh(`for f in ${Object.keys(content).join(" ")}; do echo x > $f; rm -f $f; done; mv data moved`);
  for (const [name, text] of Object.entries(content)) {
    assert.equal(readFileSync(files.path(name), "utf8"), text);
  }
});

Deno.test("without bubblewrap nothing runs, and one in the root is not trusted", async () => {
  using files = folder({ "bin/bwrap": "#!/bin/sh\n: > ran\n" });
  chmodSync(files.path("bin/bwrap"), 0o755);
  const { call } = shellIn(files, { PATH: `bin:${files.path("bin")}` });
  await assert.rejects(call("run_command", { command: "/bin/touch", args: ["ran"] }), /needs bubblewrap/);
  assert.equal(existsSync(files.path("ran")), false);
});

Deno.test("a program that is missing in the sandbox is an error, and is never read as an option", async () => {
  using files = folder();
  for (const command of ["no-such-program", "--version"]) {
    await assert.rejects(shellIn(files).call("run_command", { command }), /in the sandbox: .*No such file/);
  }
});

Deno.test("a cancel ends all that a sandboxed command started, even in a session of its own", async () => {
  using files = folder();
  const cancel = new AbortController();
  const script = "setsid flock lock -c 'touch started; sleep 60' & wait";
  const running = shellIn(files).sh(script, { signal: cancel.signal });
  await until("the child to start", () => existsSync(files.path("started")));
  const isLocked = async () => (await shellIn(files).sh("flock -n lock true")).exit_code !== 0;
  assert.equal(await isLocked(), true);
  cancel.abort(new Error("enough"));
  await assert.rejects(running, OutcomeUnknownError);
  await until("the child to end", async () => !await isLocked());
});
