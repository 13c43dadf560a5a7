import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFile, execFileSync } from "node:child_process";
import { symlinkSync, truncateSync } from "node:fs";
import process from "node:process";
import { promisify } from "node:util";
import { builtinTools } from "../../../plugins/tools/mod.ts";
import { saveAs } from "../../support/encodings.ts";
import { folder, load } from "./fixture.ts";

function toolsIn({ dir, path }, { root = ".", ...grep } = {}) {
  const toolSettings = {
    file_reader: { root },
    list_files: { root },
    grep: { root, match_timeout_ms: 20_000, ...grep },
  };
  return load(builtinTools, { dir, toolSettings, store: { location: path(`${root}/runs.db`) } });
}

Deno.test("files read the same however they were saved", async () => {
  using files = folder({
    "bom.txt": "\uFEFFcafé\r\nnext",
    "wide.txt": Buffer.from("\uFEFFcafé\r\nnext", "utf16le"),
    "latin.txt": Buffer.from("café\nnext", "latin1"),
  });
  const { call } = toolsIn(files);
  for (const path of ["bom.txt", "wide.txt", files.path("latin.txt")]) {
    assert.equal(await call("file_reader", { path }), "café\nnext");
  }
  assert.equal(
    await call("grep", { pattern: "(?i)^CAFÉ$" }),
    "bom.txt:1: café\nlatin.txt:1: café\nwide.txt:1: café",
  );
});

Deno.test("a file whose encoding cannot be told is refused, and a search says that it was left out", async () => {
  using files = folder({ "short.txt": saveAs("Привет", "windows-1251") });
  const { call } = toolsIn(files);
  await assert.rejects(call("file_reader", { path: "short.txt" }), /"short.txt": it is not UTF-8/);
  assert.match(await call("grep", { pattern: "Привет" }), /^No lines match.\n\[Not searched.*: short.txt/);
});

Deno.test("a range of lines can lie past what a whole read gives", async () => {
  using files = folder({ "log.txt": Array.from({ length: 30_000 }, (_, n) => `line ${n + 1}\r\n`).join("") });
  const { call } = toolsIn(files);
  const read = (range) => call("file_reader", { path: "log.txt", ...range });
  assert.equal(await read({ end_line: 2 }), "line 1\nline 2\n[Lines 1 to 2 of 30000.]");
  for (const end of [{}, { end_line: 40_000 }]) {
    assert.equal(await read({ start_line: 30_000, ...end }), "line 30000\n[Lines 30000 to 30000 of 30000.]");
  }
  assert.match(
    await read({ start_line: 10_000 }),
    /\nline 18180\nline 1818\n\[Cut at 90000 bytes, in line 18181.\]$/,
  );
  await assert.rejects(read({ start_line: 30_001 }), /it ends at line 30000/);
  await assert.rejects(read({ start_line: 3, end_line: 2 }), /end_line is before start_line/);
});

Deno.test("no path or link leads out of the working directory", async () => {
  using files = folder({ "work/..notes": "plain", "work-other/secret.txt": "hunter2" });
  symlinkSync(files.path("work-other"), files.path("work/out"));
  symlinkSync(files.path("work-other/secret.txt"), files.path("work/file"));
  symlinkSync("..notes", files.path("work/in"));
  const { call } = toolsIn(files, { root: "work" });
  for (
    const path of [
      "..",
      "../work-other/secret.txt",
      files.path("work-other"),
      "out/secret.txt",
      "out/missing",
      "file",
    ]
  ) {
    for (const tool of ["file_reader", "list_files", "grep"]) {
      await assert.rejects(call(tool, { path, pattern: "." }), /outside the working directory/);
    }
  }
  assert.equal(await call("file_reader", { path: "in" }), "plain");
  assert.equal(await call("grep", { pattern: "." }), "..notes:1: plain");
});

Deno.test("environment files and the store are refused, also through links", async () => {
  const hidden = [
    "keys",
    ".env.local",
    "app/.ENV",
    "app/prod.env",
    ".troupe/log",
    ".ssh/id_ed25519",
    "app/.npmrc",
    "runs.db",
    "runs.db-wal",
    "runs.db-shm",
  ];
  using files = folder({
    ...Object.fromEntries(hidden.map((name) => [name, "hunter2"])),
    "app/env.ts": "plain",
  });
  symlinkSync("keys", files.path(".env"));
  symlinkSync(".env.local", files.path("alias"));
  const { call } = toolsIn(files);
  for (const path of [...hidden, ".env", "alias"]) {
    await assert.rejects(call("file_reader", { path }), /private/);
  }
  assert.equal(await call("grep", { pattern: "." }), "app/env.ts:1: plain");
  assert.equal(await call("list_files"), "alias\napp/");
});

Deno.test("the file of Google's credentials is refused, whatever its name", async () => {
  using files = folder({ "robot.json": "hunter2" });
  const env = { GOOGLE_APPLICATION_CREDENTIALS: files.path("robot.json") };
  const { call } = load(builtinTools, { dir: files.dir, env, toolSettings: { file_reader: { root: "." } } });
  await assert.rejects(call("file_reader", { path: "robot.json" }), /private/);
});

Deno.test("a huge file is cut between characters, and what is not text is named", async () => {
  using files = folder({
    "huge.txt": "a" + "é".repeat(60_000),
    "logo.png": Uint8Array.of(137, 80, 78, 71, 0, 0, 0, 0, 1, 0),
  });
  truncateSync(files.path("huge.txt"), 3e9);
  execFileSync("mkfifo", [files.path("pipe")]);
  const { call } = toolsIn(files);
  assert.match(await call("file_reader", { path: "huge.txt" }), /^aé{44999}\n\[Cut: .* 3000000000 bytes/);
  for (
    const [path, message] of [
      ["logo.png", /binary/],
      ["pipe", /not a regular/],
      [".", /folder/],
      ["no", /"no": it does not exist/],
    ]
  ) {
    await assert.rejects(call("file_reader", { path }), message);
  }
  assert.match(
    await call("grep", { pattern: "PNG" }),
    /^No lines match.\n\[Only the first 5000000 bytes of huge.txt/,
  );
});

Deno.test("grep stops at its limit, and shows the matching part of a long line", async () => {
  using files = folder({
    "a.txt": `${"x".repeat(9000)}hit${"x".repeat(9000)}\nmiss\nhit\nhit`,
    "node_modules/b": "hit",
  });
  const { call } = toolsIn(files, { max_results: 2 });
  assert.match(
    await call("grep", { pattern: "hit" }),
    /^a.txt:1: x{100}hitx{197}\na.txt:3: hit\n\[Stopped at 2/,
  );
  assert.equal(await call("grep", { pattern: "hit", path: "node_modules" }), "node_modules/b:1: hit");
  await assert.rejects(call("grep", { pattern: "f(" }), /Invalid regular expression.*backslash/);
});

Deno.test("searches at once each get their own lines, whatever becomes of the others", async () => {
  using files = folder({ "a.txt": "one\ntwo\n" + "a".repeat(60) + "!" });
  const { call } = load(builtinTools, { toolSettings: { grep: { root: files.dir, match_timeout_ms: 500 } } });
  const search = (pattern, context) => call("grep", { pattern }, context).catch(({ message }) => message);
  const [slow, one, cancelled, two] = await Promise.all([
    search("(a+)+$"),
    search("one"),
    search("a", { signal: AbortSignal.abort(new Error("enough")) }),
    search("(?i)TWO"),
  ]);
  assert.match(slow, /took over 500 ms/);
  assert.deepEqual([one, cancelled, two], ["a.txt:1: one", "enough", "a.txt:2: two"]);
});

Deno.test("a catastrophic pattern really stops, so that the process can exit", async () => {
  using files = folder({ "a.txt": "a".repeat(200) + "!" });
  const script = `
    import { builtinTools } from "${import.meta.resolve("../../../plugins/tools/mod.ts")}";
    const host = { dir: ${
    JSON.stringify(files.dir)
  }, env() {}, store: { location: "memory" }, toolSettings: { grep: { root: ".", match_timeout_ms: 500 } } };
    const grep = builtinTools(host).tools.find(({ name }) => name === "grep");
    for (const signal of [() => new AbortController().signal, () => AbortSignal.timeout(400)]) {
      await grep.run({ pattern: "^(a+)+$", path: "a.txt" }, { signal: signal() }).catch((e) => console.log(String(e)));
    }`;
  const { stdout } = await promisify(execFile)(process.execPath, [
    "eval",
    "--no-config",
    "--node-modules-dir=manual",
    script,
  ], { timeout: 60_000 });
  assert.match(stdout, /"a.txt": the pattern took over 500 ms.*\nTimeoutError/);
});
