import { findErrors } from "../../../actors/analysis/errors.ts";
import { assertLines } from "../../core/config/support.ts";
import { agent, flow, graph, machine, teamOf, tool } from "./support.ts";

async function expect(neverReaches, definitions, pattern) {
  const team = teamOf(definitions, { policies: [{ from: "a", neverReaches }] });
  assertLines(await findErrors(team), pattern ? [pattern] : []);
}
const vault = agent("vault", { tools: ["pay"] });

Deno.test("never_reaches shows a shortest path over steps and hand-offs", async () => {
  await expect("pay", [
    agent("a", { canCall: ["g"] }),
    graph("g", "b", ["b", "vault"]),
    agent("b", { canCall: ["vault"] }),
    vault,
  ], /^policies.0: .*: a → g → vault → pay\.$/);
  await expect("vault", [agent("a", { canCall: ["vault"] }), vault], /a → vault\.$/);
  await expect(
    "handoff_to_vault",
    [agent("a", { canCall: ["vault"] }), vault],
    /a → vault\.$/,
  );
});

Deno.test("never_reaches holds where only a neighbour or a caller has the tool", async () => {
  await expect("pay", [
    agent("a"),
    agent("boss", { tools: ["pay"], canCall: ["a"] }),
    flow("sequential", "w", ["a", "boss"]),
  ]);
  await expect("pay", [
    agent("a", { canCall: ["b"] }),
    agent("b"),
    vault,
    flow("swarm", "s", ["b", "vault"]),
  ]);
  await expect("pay", [
    agent("a"),
    vault,
    flow("dag", "d", [{ name: "a" }, { name: "vault", tools: ["pay"] }]),
  ]);
});

Deno.test("never_reaches follows a transfer", async () => {
  await expect(
    "pay",
    [agent("a"), vault, flow("swarm", "s", ["a", "vault"])],
    /a → vault → pay/,
  );
  await expect("transfer_to_vault", [
    flow("swarm", "a", ["b", "vault"]),
    agent("b"),
    vault,
  ], /a → vault/);
});

Deno.test("never_reaches counts the tools that workflows, DAG steps and capabilities give", async () => {
  await expect(
    "pay",
    [
      agent("a"),
      flow("loop", "in", ["a"]),
      flow("loop", "out", ["in"], { tools: ["pay"] }),
    ],
    /out → in → a → pay/,
  );
  await expect(
    "pay",
    [agent("a"), flow("dag", "d", [{ name: "a", tools: ["pay"] }])],
    /d → a → pay/,
  );
  await expect("own", [
    agent("b"),
    flow("dag", "a", [{ name: "b", tools: [tool("own")] }]),
  ], /a → own/);
  await expect("remember", [agent("a", { memory: true })], /a → remember/);
});

Deno.test("a server means each of its tools", async () => {
  await expect("files__write", [agent("a", { tools: ["files"] })], /a → files/);
  await expect("files", [agent("a", { tools: ["files__read"] })], /a → files__read/);
  await expect("files__write", [agent("a", { tools: ["files__read"] })]);
});

Deno.test("a machine on the way leaves never_reaches unproved", async () => {
  await expect(
    "pay",
    [flow("sequential", "a", ["tally", "mine"]), machine("mine")],
    /cannot be proved.*a → mine/,
  );
});

Deno.test("a policy about an unknown name, or with a bad condition, is an error", async () => {
  const policies = [
    { tool: "pya", requires: "approval", when: "last == ''" },
    { from: "vualt", neverReaches: "nothing_known" },
    { tool: "files__write", requires: "approval", when: "args.n > vars.n" },
  ];
  assertLines(await findErrors(teamOf([vault], { policies })), [
    /0.when: .*last/,
    /0.tool: .*"pay"\?/,
    /1.from: .*"vault"\?/,
    /1.never_reaches: .*guard nothing/,
  ]);
});
