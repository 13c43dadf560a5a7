import assert from "node:assert/strict";
import { configureSync, type LogRecord, resetSync } from "@logtape/logtape";
import { ConfigurationError, type Tool } from "../../../mod.ts";
import { logging } from "../../../plugins/telemetry/mod.ts";
import { desk } from "./team.ts";

async function logOf(level: string, pay?: Partial<Tool>) {
  const lines: string[] = [];
  await using troupe = await desk(logging({ level, write: (line) => lines.push(line) }), pay);
  const { runId } = await troupe.run("desk", "PRIVATE message").result;
  return { runId, lines, records: lines.map((line) => JSON.parse(line)) };
}

Deno.test("each line is JSON with the run's id, and holds no text of the conversation", async () => {
  const { runId, lines, records } = await logOf("debug");
  assert.ok(records.every((record) => record.run_id === runId));
  assert.equal(records.filter(({ event }) => event === "model.completed").length, 4);
  assert.partialDeepStrictEqual(records.at(-1), {
    level: "INFO",
    message: "Run completed",
    input_tokens: 40,
  });
  assert.doesNotMatch(lines.join(), /PRIVATE/);
});

Deno.test("the level is read as people write it", async () => {
  const events = async (level: string) => (await logOf(level)).records.map(({ event }) => event);
  for (const level of ["info", " INFO ", ""]) {
    assert.deepEqual(await events(level), ["run.started", "run.completed"]);
  }
  for (const level of ["warn", "WARNING", "critical", "off"]) assert.deepEqual(await events(level), []);
  assert.throws(() => logging({ level: "loud" }), ConfigurationError);
});

Deno.test("an error's text stays inside its one line", async () => {
  const text = 'No {such} "order"\n\x1b[2J';
  const { lines, records } = await logOf("warn", { run: () => Promise.reject(new Error(text)) });
  assert.deepEqual(records.map(({ tool, error, in_doubt }) => [tool, error, in_doubt]), [[
    "pay",
    `${text} Its outcome is unknown: it may have taken effect.`,
    true,
  ]]);
  assert.match(lines[0], /^\P{Cc}+\n$/u);
});

Deno.test("a run's last line names what may have acted", async () => {
  const { records } = await logOf("info", { run: () => Promise.reject(new Error("No reply.")) });
  assert.deepEqual(records.at(-1).may_have_acted, ["pay"]);
});

Deno.test("without a level, records go to LogTape as the program has configured it", async () => {
  const records: LogRecord[] = [];
  configureSync({
    sinks: { kept: (record) => void records.push(record) },
    loggers: [{ category: "troupe", sinks: ["kept"], lowestLevel: "info" }, {
      category: ["logtape", "meta"],
      sinks: [],
    }],
  });
  try {
    await using troupe = await desk(logging());
    const { runId } = await troupe.run("desk", "Go").result;
    assert.deepEqual(records.map(({ message, properties }) => [message.join(""), properties.run_id]), [
      ["Run of desk started", runId],
      ["Run completed", runId],
    ]);
  } finally {
    resetSync();
  }
});

Deno.test("a level writes to standard error, and without one nothing is written", async () => {
  const output = async (options: string) => {
    const program = `
      import { logging } from "${import.meta.resolve("../../../plugins/telemetry/mod.ts")}";
      import { desk } from "${import.meta.resolve("./team.ts")}";
      await (await desk(logging(${options}))).run("desk", "Go").result;`;
    const command = new Deno.Command(Deno.execPath(), {
      args: ["eval", "-q", program],
      cwd: import.meta.dirname,
    });
    const { stdout, stderr } = await command.output();
    return [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
  };
  assert.deepEqual(await output(""), ["", ""]);
  const [stdout, stderr] = await output('{ level: "info" }');
  assert.deepEqual([stdout, stderr.trim().split("\n").map((line) => JSON.parse(line).event)], ["", [
    "run.started",
    "run.completed",
  ]]);
});
