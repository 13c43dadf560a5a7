import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";

const problemsOf = (toolSettings, plugins = []) =>
  createTroupe({ toolSettings, plugins }).then(
    (troupe) => troupe.close().then(() => []),
    ({ problems }) => problems.map(({ path, message }) => `${path.slice(1).join(".")}: ${message}`),
  );

Deno.test("a setting of the wrong kind, an unknown key and an unknown tool stop the team from loading", async () => {
  const mistakes = [
    [{ run_command: { allow: "ls" } }, /^run_command.allow: Expected a list/],
    [{ grep: { max_results: 0 } }, /^grep.max_results: Expected a whole number/],
    [{ echo: { loud: true } }, /^echo.loud: Unknown key. echo takes no settings/],
    [{ run_command: { sandbx: true } }, /^run_command.sandbx: Unknown key. Did you mean "sandbox"/],
    [{ write_file: { folder: "site" } }, /^write_file.folder: Unknown key. write_file takes root, /],
    [{ edit_file: { approval: "no" } }, /^edit_file.approval: Expected true or false/],
    [{ run_code: { cpu_ms: "long" } }, /^run_code.cpu_ms: Expected a whole number/],
    [{ search_knowledge: { root: "kb" } }, /^search_knowledge.root: Unknown key/],
    [{ web_search: { alowed_domains: ["a.test"] } }, /^web_search: .*Did you mean "allowed_domains"/],
    [{ run_comand: { sandbox: true } }, /^run_comand: No built-in tool.*Did you mean "run_command"/],
  ];
  for (const [settings, expected] of mistakes) assert.match((await problemsOf(settings)).join("|"), expected);
});

Deno.test("a plugin's settings go by its name or its tools', even one that replaces a built-in tool", async () => {
  const tools = ["lookup", "write_file"].map((name) => ({ name, description: name, run() {} }));
  const settings = { crm: { region: "north" }, lookup: { limit: 3 }, write_file: { bucket: "b" } };
  assert.deepEqual(await problemsOf(settings, [{ name: "crm", tools }]), []);
});
