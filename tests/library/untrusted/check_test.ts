import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { checkConfig, createTroupe, formatProblem, step, workflow } from "../../../mod.ts";
import { resultsIn, teamWith, tempFolder } from "../../support/team.ts";
import { inTurn, mailTool, PAY, payTool, VERDICT } from "./support.ts";

const SHOP = { name: "shop", tools: [mailTool(), payTool()], steps: [step({ name: "charge", run() {} })] };
const NEVER = { from: "mail", never_flows_to: "pay" };
const reader = { name: "reader", tools: ["mail"] };
const payer = { name: "payer", tools: ["pay"] };
const both = [{ name: "w", type: "sequential", steps: ["reader", "payer"] }];

async function checked(team) {
  await using folder = await tempFolder();
  const config = folder.file("agents.json");
  await writeFile(config, JSON.stringify({ defaults: { model: "local/rules" }, ...team }));
  const options = { config, env: {}, plugins: [SHOP] };
  const { flows, errors } = await checkConfig(options);
  if (errors.length) await assert.rejects(createTroupe(options), { code: "config_invalid" });
  return errors.length ? errors.map(formatProblem).join() : flows.map(({ path }) => path.join(" "));
}

Deno.test("check lists each flow by a shortest path, and none where text cannot go", async () => {
  const calling = (rest) => [{ ...payer, can_call: ["reader"] }, { ...reader, ...rest }];
  assert.deepEqual(await checked({ agents: [reader, payer] }), []);
  assert.deepEqual(await checked({ agents: [reader, payer], workflows: both }), ["mail reader w payer pay"]);
  assert.deepEqual(await checked({ agents: calling() }), ["mail reader payer pay"]);
  assert.deepEqual(await checked({ agents: calling({ output_schema: VERDICT }) }), []);
  assert.deepEqual(await checked({ agents: [{ ...payer, untrusted_input: true }] }), ["input payer pay"]);
  const helped = [reader, payer].map((agent) => ({ ...agent, can_call: ["helper"] }));
  assert.deepEqual(await checked({ agents: [...helped, { name: "helper" }] }), []);
  const sharing = [reader, payer].map((agent) => ({ ...agent, memory: { namespace: "all" } }));
  assert.ok((await checked({ agents: sharing })).includes("mail reader memory payer pay"));
});

Deno.test("never_flows_to refuses a team with the path, for steps too", async () => {
  const refusal = await checked({ agents: [reader, payer], workflows: both, policies: [NEVER] });
  assert.match(refusal, /"mail" must never flow to "pay", but it can: mail → reader → w → payer → pay/);
  assert.deepEqual(await checked({ agents: [reader, payer], policies: [NEVER] }), []);
  const workflows = [{ ...both[0], steps: ["reader", "charge"] }];
  const policies = [{ ...NEVER, never_flows_to: "charge" }];
  assert.match(await checked({ agents: [reader], workflows, policies }), /reader → w → charge/);
});

Deno.test("a policy on marks that is wrong, or would guard nothing, is an error", async () => {
  const errorOf = (policy) => checked({ agents: [reader, payer], policies: [policy] });
  assert.match(await errorOf({ ...NEVER, from: "mial" }), /no tool, server or step "mial"/);
  assert.match(await errorOf({ ...NEVER, from: "calculator" }), /no source of untrusted text/);
  assert.match(await errorOf({ ...NEVER, never_flows_to: "pya" }), /no tool or MCP server "pya"/);
  assert.match(await errorOf({ tool: "mial", untrusted: true }), /no tool or MCP server "mial"/);
  assert.match(await errorOf({ tool: "mail", untrustd: true }), /untrustd/);
  assert.match(await errorOf({ tool: "pay", accepts_untrusted: "inpt.contains(args.to)" }), /inpt/);
  assert.match(await errorOf({ tool: "charge", accepts_untrusted: true }), /is a step/);
  assert.deepEqual(await errorOf({ tool: "charge", untrusted: true }), []);
});

Deno.test("a flow that check cannot foresee is refused as it comes, even with a yes", async () => {
  const policies = [{ from: "mail", neverFlowsTo: "pay" }, { tool: "pay", acceptsUntrusted: true }];
  await using team = await teamWith(inTurn({ reader: [["mail"]], payer: [PAY] }), {
    plugins: [SHOP],
    policies,
  });
  await team.run(team.member("reader", reader), "Read.", { session: "s" }).result;
  await team.run(team.member("payer", payer), "Pay.", { session: "s" }).result;
  assert.match(resultsIn(team.requests.at(-1)).at(-1), /text from "mail" must never flow to "pay"/);
});

Deno.test("never_flows_to refuses a step that a verdict which was not given has led to", async () => {
  const policies = [{ from: "mail", neverFlowsTo: "ship" }];
  const plugins = [{ name: "post", tools: [mailTool()] }];
  await using team = await teamWith(inTurn({ b: [["mail"], "No verdict."] }), { policies, plugins });
  const reader = team.member("b", { tools: ["mail"], outputSchema: VERDICT });
  const ship = step({ name: "ship", run: () => assert.fail("It ran.") });
  const run = (_input, ctx) => ctx.run(reader, "Read.").catch(({ message }) => ctx.run(ship, { message }));
  const { error } = await team.run(workflow({ name: "w", uses: [reader, ship], run }), "").result;
  assert.match(error.message, /must never flow to "ship"/);
});
