import { createTroupe, textOf } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";

/** Agents whose model does what its message says. */
export async function team(store?: string) {
  const script = scripted(({ messages }, signal) => {
    const said = textOf(messages.at(-1)!.content);
    if (said === "hang") return new Promise((_, reject) => signal.addEventListener("abort", reject));
    if (said === "pay" || said === "shout") return { calls: [[said]] };
    return said === "json" ? { json: { totalDue: 7 } } : `${said} (${messages.length})`;
  });
  const troupe = await createTroupe({ plugins: [script], defaultModel: script.model, store });
  const pay = { name: "pay", description: "Pays", approval: true, run: () => "Paid" };
  const shout = { name: "shout", description: "Prints", run: () => console.log("Not JSON-RPC") };
  troupe.agent({ name: "clerk", description: "Helps with orders", tools: [pay, shout] });
  troupe.agent({ name: "biller", outputSchema: { type: "object" } });
  troupe.sequential("double", [function twice({ variables }) {
    return { n: Number(variables.n) * 2 };
  }]);
  // The conformance suite calls these by name.
  troupe.sequential("test_simple_text", [function greet() {
    return { text: "Hello" };
  }]);
  troupe.sequential("test_error_handling", [function fail() {
    throw new Error("Out of stock.");
  }]);
  troupe.sequential("test_tool_with_progress", [function one() {}, function two() {}]);
  return troupe;
}
