import assert from "node:assert/strict";
import { Project } from "../../support/cli.ts";
import { inTerminal, terminalTest } from "../../support/pty.ts";

const PLUGIN = `
const code = (name, uses, run) => ({ type: "code", name, uses, run });
export default {
  name: "books",
  tools: [{ name: "pay", description: "Pays.", parameters: { type: "object" }, run: () => "sent" }],
  workflows: [
    code("settle", ["pay", "cleared"], async ({ order }, ctx) => {
      await ctx.map([1, 2], (line, ctx) => ctx.step("check", () => line));
      await ctx.run("pay", { order });
      return { paid: (await ctx.run("cleared", { order })).got };
    }),
    code("boss", ["settle"], async (_input, ctx) => (await ctx.start("settle", { order: "C" })).result()),
    code("sign", [], (_input, ctx) => ctx.ask("Pay it?", { schema: { type: "boolean" }, of: "approver" })),
  ],
};`;

const configWith = (first: string) => ({
  plugins: ["./books.mjs"],
  defaults: { model: "local/rules" },
  agents: [{ name: "lead", can_spawn: ["settle"] }],
  workflows: [
    { name: "cleared", type: "wait", signal: "cleared", key: "{{ vars.order }}", output_key: "got" },
    { name: first, type: "wait", signal: "go" },
    { name: "line", type: "sequential", steps: [first] },
  ],
});
const openBooks = () => new Project({ "books.mjs": PLUGIN, "agents.yaml": configWith("hold") });

Deno.test("a keyed wait names the publish command that ends it, which reaches only its tenant", async () => {
  await using project = openBooks();
  const { code, stderr } = await project.run(
    "run",
    "settle",
    "--run-id",
    "r1",
    "--var",
    "order=A 1",
    "--label",
    "tenant=acme",
  );
  assert.equal(code, 3);
  assert.match(
    stderr,
    /signal cleared with the key A 1\n +troupe publish cleared 'A 1' --label tenant=acme \[JSON\]/,
  );
  const publish = (...rest) => project.run("publish", "cleared", "A 1", ...rest);
  assert.match((await publish("1")).stderr, /No run waits for that signal/);
  const refused = await Promise.all([publish("{oops"), publish("--store", "memory")]);
  assert.deepEqual(refused.map(({ code }) => code), [2, 2]);
  const once = ["--label", "tenant=acme", "--idempotency-key", "e1"];
  assert.equal((await publish("20", ...once)).stdout, "r1 · settle · completed\n");
  assert.match((await publish("21", ...once)).stderr, /another payload/);
  const { stdout } = await project.run("runs", "show", "r1");
  assert.match(
    stdout,
    /settle · code.*item.*check.*pay\(order: "A 1"\) · sent.*signal: cleared \(A 1\) · came: 20/s,
  );
  assert.match(stdout, /\n\{"paid":20\}\n$/);
});

Deno.test("a parent names the child that it waits for, and its output is the answer", async () => {
  await using project = openBooks();
  const { stderr } = await project.run("run", "boss", "--run-id", "r1");
  const [, child] = stderr.match(/boss waits for settle, its child run (\S+)\n +troupe runs show \1/)!;
  assert.match((await project.run("runs", "show", child)).stdout, /child of r1/);
  assert.deepEqual(JSON.parse((await project.run("publish", "cleared", "C", "5", "--json")).stdout), {
    run_ids: [child],
  });
  assert.match(
    (await project.run("runs", "list")).stdout,
    /settle +completed .* child of r1\nr1 +boss +completed/,
  );
  assert.equal((await project.run("run", "boss")).stdout, '{"paid":5}\n');
});

Deno.test("list, graph and check know what a function uses and an agent starts", async () => {
  await using project = openBooks();
  const [list, graph, check] = await Promise.all([
    project.run("list"),
    project.run("graph", "lead"),
    project.run("check"),
  ]);
  assert.match(list.stdout, /starts: settle.*settle · code workflow\n +uses: +cleared, pay/s);
  assert.match(graph.stdout, /cleared.*\|"starts"\|/s);
  assert.deepEqual([check.code, /^settle /m.test(check.stdout)], [0, true]);
});

Deno.test("plan says which runs keep the route that they began on", async () => {
  await using project = openBooks();
  await project.run("run", "line", "--run-id", "r1");
  project.write("agents.yaml", configWith("renamed"));
  const { code, stdout } = await project.run("plan");
  assert.equal(code, 0);
  assert.match(stdout, /recorded 1 run of line\n.*keeps the one that it began on\.\n +r1/);
});

terminalTest("a function's question is answered on the spot", async () => {
  await using project = openBooks();
  const screen = inTerminal(project, ["run", "sign", "--run-id", "r1"]);
  await screen.expect("sign asks an approver");
  await screen.expect("Your answer");
  screen.type("true\r");
  assert.equal((await screen.ended).code, 0);
  assert.match(
    (await project.run("runs", "show", "r1")).stdout,
    /question to an approver: Pay it\? · answered/,
  );
});
