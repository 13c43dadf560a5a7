import assert from "node:assert/strict";
import { chartOf, toMermaid } from "../../../actors/analysis/mod.ts";
import { agent, flow, graph, teamOf } from "./support.ts";

function arrows(definitions) {
  const { nodes, edges } = chartOf(
    teamOf([...definitions, agent("a"), agent("b")]),
    definitions[0].name,
  );
  const name = (id) => nodes.find((node) => node.id === id).name;
  return edges.map(({ from, to, type, label }) => [name(from), type, name(to), label].join(" ").trim());
}

Deno.test("each pattern has its arrows", () => {
  assert.deepEqual(arrows([flow("parallel", "w", ["a", "b"])]), []);
  assert.deepEqual(
    arrows([flow("loop", "w", ["a", "b"], { until: "vars.ok" })]),
    [
      "a next b",
      "b next a until vars.ok",
    ],
  );
  assert.deepEqual(
    arrows([
      flow("dag", "w", [{ name: "x", run: "a", needs: ["b"] }, { name: "b" }]),
    ]),
    [
      "b next x",
    ],
  );
  assert.deepEqual(arrows([flow("swarm", "w", ["a", "b"], { entry: "b" })]), [
    "b transfer a",
  ]);
  assert.deepEqual(
    arrows([agent("x", { canCall: ["y"] }), agent("y", { canCall: ["x"] })]),
    [
      "x handoff y",
      "y handoff x",
    ],
  );
  assert.deepEqual(
    arrows([
      graph("w", "a", {
        from: "a",
        to: ["b", "__END__"],
        route: function pick() {},
      }, ["b", "__END__"]),
    ]),
    ["start next a", "a next b pick()", "a next end pick()", "b next end"],
  );
});

Deno.test("nodes nest, and carry the paths of their events", () => {
  const team = teamOf([
    flow("sequential", "w", ["each", "tally"]),
    { type: "map", name: "each", over: "vars.xs", run: "boss" },
    agent("boss", { canCall: ["aide"] }),
    agent("aide"),
  ]);
  const chart = chartOf(team, "w");
  assert.deepEqual(chart.nodes.map(({ path }) => path.join("/")), [
    "w",
    "w/each",
    "w/tally",
    "w/each/boss",
    "w/each/boss/aide",
  ]);
  assert.equal(
    toMermaid(chart),
    `flowchart TD
  subgraph n0["w (sequential)"]
    subgraph n1["each (map, over vars.xs)"]
      n3("boss")
    end
    n2["tally"]
  end
  n4("aide")
  n1 --> n2
  n3 -.->|"hand-off"| n4`,
  );
  assert.throws(() => chartOf(team, "bos"), /Did you mean "boss"/);
});

Deno.test("a DAG's step joins the path, unless what it runs has the same name", () => {
  const { nodes } = chartOf(
    teamOf([
      flow("dag", "w", [{ name: "x", run: "a" }, { name: "a" }]),
      agent("a"),
    ]),
    "w",
  );
  assert.deepEqual(nodes.map(({ path }) => path.join("/")), [
    "w",
    "w/x/a",
    "w/a",
  ]);
});

Deno.test("a label stays text in Mermaid", () => {
  const when = 'last == "<b>`x`</b>|#1;"\n|| %%{init}';
  const line = toMermaid(
    chartOf(
      teamOf([agent("end"), graph("w", "end", ["end", "end", when])]),
      "w",
    ),
  ).split(
    "\n",
  ).at(-1);
  const [, label] = line.match(/^ {2}n2 -->\|"([^"<>`|%{}]*)"\| n2$/);
  assert.equal(
    label.replace(/#(\d+);/g, (_, code) => String.fromCodePoint(code)),
    when.replace("\n", " "),
  );
});
