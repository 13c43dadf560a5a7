import { randomBytes } from "node:crypto";
import { createTroupe } from "../../mod.ts";
import { atMost, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { median } from "../harness/statistics.ts";
import { cpuMs, type Kind, kinds } from "./stores/places.ts";

const CASES = [
  { label: "turns with a 0.5 MB image", turns: 3, image: true },
  { label: "turns of a DAG", turns: 50, image: false },
];

/** How a session's bytes and CPU grow with its turns. The steps are code, so no model is sent the history. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    for (const { label, turns, image } of CASES) {
      const few = scaled(turns, effort);
      await converse(kind, few, image);
      const [cpu, bytes]: number[][] = [[], []];
      for (let round = 0; round < effort.rounds; round++) {
        const [small, large] = [await converse(kind, few, image), await converse(kind, 10 * few, image)];
        cpu.push(large.cpu / small.cpu);
        bytes.push(large.bytes / small.bytes);
      }
      const name = `${kind.label}: ${few} to ${10 * few} ${label}`;
      figures.push(
        atMost(12, { name: `${name}, CPU`, value: median(cpu), unit: "×" }),
        atMost(12, { name: `${name}, bytes`, value: median(bytes), unit: "×" }),
      );
    }
  }
  return figures;
}

async function converse(kind: Kind, turns: number, image: boolean): Promise<{ cpu: number; bytes: number }> {
  const place = await kind.create();
  await (await createTroupe({ store: place.location })).close();
  const empty = await place.bytes();
  const troupe = await createTroupe({
    store: place.location,
    plugins: [{
      name: "steps",
      steps: [{ name: "first", readOnly: true, run: () => ({ one: 1 }) }, {
        name: "second",
        readOnly: true,
        run: () => ({ two: 2 }),
      }],
    }],
    config: {
      workflows: [{
        name: "dag",
        type: "dag",
        steps: [{ name: "first" }, { name: "second", needs: ["first"] }],
      }],
    },
  });
  const attachments = Array.from(
    { length: turns },
    () =>
      image
        ? [{ type: "image", mediaType: "image/png", data: randomBytes(500_000).toString("base64") } as const]
        : [],
  );
  const cpu = await cpuMs(async () => {
    for (const each of attachments) {
      await troupe.run("dag", "Go on.", { session: "s", attachments: each }).text();
    }
  });
  const { messages } = await troupe.sessions.get("s");
  verify("The count of turns kept", messages.filter(({ role }) => role === "user").length, turns);
  await troupe.close();
  return { cpu, bytes: await place.bytes() - empty };
}
