// An agent inside our own statechart. The chart is saved while a call waits for approval, and restored to answer it.
import process from "node:process";
import { type AnswerEvent, createTroupe, type Wait, type WaitingEvent } from "@troupe/agents";
import { assign, createActor, forwardTo, setup, toPromise, waitFor } from "xstate";

await using troupe = await createTroupe({ defaultModel: process.env.TROUPE_MODEL ?? "local/rules" });
const clerk = troupe.agent({ name: "clerk", tools: ["calculator"], approval: ["calculator"] });

const ticket = setup({
  types: {} as {
    context: { waiting: readonly Wait[]; reply: string };
    events: WaitingEvent | AnswerEvent;
    output: string;
  },
  actors: { clerk },
}).createMachine({
  context: { waiting: [], reply: "" },
  initial: "open",
  states: {
    open: {
      invoke: {
        id: "clerk",
        src: "clerk",
        input: { message: "What is 19.99 * 3?" },
        onDone: { target: "closed", actions: assign({ reply: ({ event }) => event.output.content }) },
        onError: { target: "closed", actions: assign({ reply: ({ event }) => String(event.error) }) },
      },
      on: {
        "troupe.waiting": { actions: assign({ waiting: ({ event }) => event.waiting }) },
        "troupe.answer": { actions: forwardTo("clerk") },
      },
    },
    closed: { type: "final" },
  },
  output: ({ context }) => context.reply,
});

const before = createActor(ticket).start();
const { context: { waiting: [wait] } } = await waitFor(before, ({ context }) => context.waiting.length > 0);
const saved = JSON.stringify(before.getPersistedSnapshot());
before.stop();
console.log(`Saved while ${wait.tool} waits.`);

// This half could run days later, in another process.
const after = createActor(ticket, { snapshot: JSON.parse(saved) }).start();
after.send({ type: "troupe.answer", id: wait.id, approved: true });
console.log(await toPromise(after));
