// Runs the packed package where its code is bundled: as one file, in workerd, and in the Next.js example. The three
// share one install.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import process from "node:process";
import { setTimeout } from "node:timers/promises";
import { CHECKOUT, exec, filesMatching } from "../support/checkout.ts";
import { startModelServer } from "../support/model_server.ts";
import { startPostgres } from "../support/postgres.ts";
import { tempFolder } from "../support/team.ts";
import { usePizzeria } from "./pizzeria.ts";
import { copyInto, NPM_INSTALL, PRINTED, writeDocuments } from "./project.ts";

const NO_TELEMETRY = { NEXT_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1", NO_COLOR: "1" };
const ESBUILD = ["node_modules/.bin/esbuild", "--bundle", "--platform=node", "--format=esm"];
const NEXT = ["node", "node_modules/next/dist/bin/next"];
/** What bundled.mjs prints. */
const BUNDLED = `${PRINTED}lease expired: false\nlease expired: false\n`;

export async function installHosts(project, tarball) {
  for (const file of filesMatching(/./, "examples/nextjs/")) {
    await cp(join(CHECKOUT, file), join(project, relative("examples/nextjs", file)));
  }
  await exec([...NPM_INSTALL, tarball, "esbuild@0.28.2", "workerd@1"], project, NO_TELEMETRY);
}

export async function useHosts(t, project) {
  await using postgres = await startPostgres();
  await copyInto(project, "program.ts", "bundled.mjs", "worker.mjs", "workerd.capnp");

  await t.step("as one esbuild file in an empty folder", async () => {
    await using empty = await tempFolder();
    await exec([...ESBUILD, "bundled.mjs", `--outfile=${empty.file("app.mjs")}`], project);
    await writeDocuments(empty.path);
    const env = { DATABASE_URL: await postgres.database() };
    assert.equal(await exec(["sh", "-c", "node app.mjs 2>&1"], empty.path, env), BUNDLED);
  });

  await t.step("a bundle of the source says what it lacks", async () => {
    const source = JSON.stringify(join(CHECKOUT, "mod.ts"));
    await writeFile(
      join(project, "source.mjs"),
      `import { createTroupe } from ${source}; await createTroupe({ onWarning: console.log });`,
    );
    await exec([...ESBUILD, "source.mjs", "--outfile=source.out.mjs"], project);
    assert.match(await exec(["node", "source.out.mjs"], project), /cannot read PDF.*npm pack/);
  });

  await t.step("in workerd", async () => {
    await exec([...ESBUILD, "--conditions=workerd", "worker.mjs", "--outfile=worker.js"], project);
    await useWorkerd(project, await postgres.database());
  });

  await t.step("in Next.js", async (t) => {
    await writeDocuments(project);
    await mkdir(join(project, "app/bundled"), { recursive: true });
    await writeFile(
      join(project, "app/bundled/route.js"),
      'export const POST = () => import("../../bundled.mjs").then(() => new Response());',
    );
    const env = {
      DATABASE_URL: await postgres.database(),
      TROUPE_API_KEY: "cron-key",
      TROUPE_MODEL: "",
      TROUPE_STORE: "",
    };
    await exec([...NEXT, "build"], project, { ...env, ...NO_TELEMETRY });
    const start = (port = "0") => serve([...NEXT, "start", "-H", "127.0.0.1", "-p", port], project, env);

    await t.step("a route has every feature", async () => {
      await using server = await start();
      assert.equal(await (await fetch(`${server.url}/bundled`, { method: "POST" })).text(), "");
      await until(() => server.output().endsWith(BUNDLED), server.output);
    });
    await t.step(
      "the example works in a browser, across restarts",
      () => usePizzeria(start, env.TROUPE_API_KEY),
    );
  });
}

async function useWorkerd(project, database) {
  await using model = await startModelServer(({ body, results }) => {
    if (!body.tools) return "Edited.";
    const calls = [["calculator", { expression: "6 * 7" }], ["stall"], ["ask_user", { question: "Right?" }]];
    return results.length < calls.length ? { calls: [calls[results.length]] } : "Done.";
  });
  const { default: workerd } = createRequire(join(project, "package.json"))("workerd");
  await using server = await serve([workerd, "serve", "--verbose", "workerd.capnp"], project, {
    STORE: database,
    VENDOR: model.url,
  });
  async function call(path, body?) {
    const post = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(server.url + path, {
      ...post,
      headers: { "content-type": "application/json" },
    });
    assert.ok(response.ok, server.output());
    return await response.json();
  }

  const { run_id } = await call("/runs", { name: "team", message: "Go." });
  let run;
  const reaches = (status) =>
    until(async () => (run = await call(`/runs/${run_id}`)).status === status, server.output);
  await reaches("waiting");
  await call(`/runs/${run_id}/approvals/${run.waiting[0].id}`, { value: "Yes." });
  await reaches("completed");
  assert.equal(run.content, "Edited.");
  assert.match(model.requests[3].results.join("\n"), /42.*100 ms.*Yes\./s);
}

/** Starts a server, and waits for it to print its address. Disposing of it kills it. */
async function serve([program, ...args], cwd, env) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...NO_TELEMETRY, ...env } });
  const closed = once(child, "close");
  const kill = () => (child.kill("SIGKILL"), closed);
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => output += text);
  const url = await until(() => /http:\/\/127\.0\.0\.1:\d+/.exec(output)?.[0], () => output)
    .catch((error) => kill().then(() => Promise.reject(error)));
  return { url, output: () => output, [Symbol.asyncDispose]: kill };
}

async function until(look, explain) {
  for (const end = Date.now() + 60_000; Date.now() < end; await setTimeout(200)) {
    const found = await look();
    if (found) return found;
  }
  assert.fail(`It never got there. The server wrote:\n${explain()}`);
}
