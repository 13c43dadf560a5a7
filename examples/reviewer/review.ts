// review.ts REPOSITORY [BASE] exits with 0 to approve, 1 to ask for changes, and 2 where there is no verdict.
import { writeFile } from "node:fs/promises";
import process from "node:process";
import { createTeam, Review } from "./team.ts";

const [repository = ".", base = "main"] = process.argv.slice(2);
const troupe = await createTeam(repository, base);

try {
  const run = troupe.run("reviewer", "Review this branch.");
  let sawDiff = false;
  for await (const event of run) {
    if (event.type === "tool.completed" && event.tool === "git__diff") sawDiff = true;
    if (event.type === "tool.failed") console.error(`${event.tool}: ${event.error.message}`);
  }
  const { error, output } = await run.result;
  await writeFile("review.jsonl", await troupe.runs.export(run.id));

  if (error) throw new Error(error.message);
  // A run goes on when its tools fail, and a model may approve what it never saw.
  if (!sawDiff) throw new Error("The reviewer read no diff.");

  const { verdict, findings } = Review.parse(output);
  for (const { file, problem } of findings) console.log(`${file}: ${problem}`);
  console.log(verdict);
  process.exitCode = verdict === "approve" ? 0 : 1;
} catch (error) {
  console.error(`No verdict. ${error}`);
  process.exitCode = 2;
} finally {
  await troupe.close();
}
