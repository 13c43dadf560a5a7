// Installs the package outside the checkout, in each way that users can. Unlike the tests, it needs the npm
// registry and Node 22 or later.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { launchBrowser } from "../support/browser.ts";
import { cloneTo, exec } from "../support/checkout.ts";
import { tempFolder } from "../support/team.ts";
import { installHosts, useHosts } from "./hosts.ts";
import { copyInto, NPM_INSTALL, PRINTED, writeDocuments } from "./project.ts";

async function projectAt(path, manifest, content) {
  await writeDocuments(path);
  await writeFile(join(path, manifest), JSON.stringify(content));
  await copyInto(path, "program.ts");
  return path;
}

/** Checks the size of an install that has nothing but Troupe, and that it has the manual. */
async function checkInstalled(project) {
  const packages = (await exec(["npm", "ls", "--all", "--parseable"], project)).trim().split("\n").length - 1;
  const [mebibytes] = (await exec(["du", "-sm", "--apparent-size", "node_modules"], project)).split("\t");
  assert.ok(packages <= 140 && Number(mebibytes) <= 130, `It is ${packages} packages and ${mebibytes} MiB.`);

  const installed = join(project, "node_modules/@troupe/agents");
  const pages = (await readFile(join(installed, "SKILL.md"), "utf8")).match(/docs\/\w+\.md/g);
  assert.deepEqual(pages.filter((page) => !existsSync(join(installed, page))), []);
}

/** Runs the command, and then an agent from the studio in a browser. */
async function useCommand(project, troupe) {
  await exec([...troupe, "init"], project);
  assert.match(await exec([...troupe, "run", "assistant", "What is 6 * 7?"], project), /= 42/);

  const server = spawn(troupe[0], [...troupe.slice(1), "serve", "--port=0", "--json"], { cwd: project });
  const exited = once(server, "exit");
  try {
    const { url } = JSON.parse((await Promise.race([once(server.stdout, "data"), exited]))[0]);
    await using browser = await launchBrowser();
    const page = await browser.newPage();
    await page.goto(`${url}/studio`);
    await page.getByRole("textbox").first().fill("What is 8 * 9?");
    await page.keyboard.press("Enter");
    await page.getByText("8 * 9 = 72").first().waitFor();
    await page.goto(`${url}/docs`);
    await page.getByText("/health").first().waitFor();
  } finally {
    process.kill(server.pid);
  }
  assert.deepEqual(await exited, [0, null]);
}

/** The optional peers are not installed, and what needs one gives the command. */
async function askForPeers(project, runtime) {
  await copyInto(project, "peers.mjs");
  assert.deepEqual((await exec([...runtime, "peers.mjs"], project)).match(/npm install [\w@/-]+/g), [
    "npm install @anthropic-ai/bedrock-sdk",
    "npm install @anthropic-ai/vertex-sdk",
    "npm install google-auth-library",
    "npm install rapidoc",
  ]);
}

Deno.test("the package works once installed", async (t) => {
  await using folder = await tempFolder();
  const clone = folder.file("troupe");
  await cloneTo(clone);

  await t.step("by the README's first command, with nothing cached and no build tools", async () => {
    const fresh = folder.file("fresh");
    await cp(clone, fresh, { recursive: true });
    const command = [Deno.execPath(), "task", "troupe", "run", "assistant", "What is (17 + 4) * 3?"];
    assert.match(await exec(command, fresh, { DENO_DIR: folder.file("cache") }), /= 63/);
    const installed = await readdir(join(fresh, "node_modules/.deno"));
    assert.deepEqual(installed.filter((name) => /^(typescript|esbuild)@/.test(name)), []);
  });

  await t.step("in a Deno project that has a clone in its workspace", async () => {
    const project = await projectAt(folder.file("deno"), "deno.json", {
      workspace: ["./troupe"],
      nodeModulesDir: "auto",
    });
    await cp(clone, join(project, "troupe"), { recursive: true });
    const run = [Deno.execPath(), "run", "-q", "-RWE", "--allow-net=127.0.0.1"];
    assert.equal(await exec([...run, "program.ts"], project), PRINTED);
    await useCommand(project, [...run, "troupe/apps/cli/main.ts"]);
  });

  await exec(NPM_INSTALL, clone);
  const tarball = join(clone, (await exec(["npm", "pack", "--silent"], clone)).trim());

  for (const [name, source] of [["tarball", tarball], ["git", `git+file://${clone}`]]) {
    await t.step(`on Node, from ${name}`, async () => {
      const project = await projectAt(folder.file(name), "package.json", { type: "module" });
      await exec([...NPM_INSTALL, source], project);
      await checkInstalled(project);
      await exec([...NPM_INSTALL, "@types/node@22", "typescript@7"], project);
      const options = ["--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
      await exec([join(project, "node_modules/.bin/tsc"), ...options, "program.ts"], project);
      assert.equal(await exec(["node", "program.js"], project), PRINTED);
      await askForPeers(project, ["node"]);
      await exec([...NPM_INSTALL, "rapidoc"], project);
      await useCommand(project, [join(project, "node_modules/.bin/troupe")]);
    });
  }

  await t.step("on Bun and Deno, from the tarball", async () => {
    assert.equal(await exec(["npx", "-y", "bun@1.5", "program.ts"], folder.file("tarball")), PRINTED);
    assert.equal(
      await exec(
        [Deno.execPath(), "run", "-q", "-RWE", "--allow-net=127.0.0.1", "program.ts"],
        folder.file("tarball"),
      ),
      PRINTED,
    );
  });

  await installHosts(folder.file("hosts"), tarball);
  await useHosts(t, folder.file("hosts"));
});
