// The smallest team: one agent, whose answer streams.
import process from "node:process";
import { createTroupe } from "@troupe/agents";

await using troupe = await createTroupe({ defaultModel: process.env.TROUPE_MODEL ?? "local/rules" });
const assistant = troupe.agent({ name: "assistant", systemPrompt: "Answer in one sentence." });

for await (const text of troupe.run(assistant, "Why is the sky blue?").chunks()) process.stdout.write(text);
console.log();
