import { spawn } from "node:child_process";
import { Agent, type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { json, text } from "node:stream/consumers";
import { atMost, counted, type Figure } from "../figure.ts";
import { timed, verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { type Mock, startMock } from "../harness/mock.ts";
import { benchPath, CONFINED, ENVIRONMENT } from "../harness/process.ts";
import { medians, scratch } from "../harness/sample.ts";
import { answerPieces, promptFor } from "../task.ts";

interface Server extends Disposable {
  post(path: string, body: object): Promise<IncomingMessage>;
  /** After a full collection. */
  memory(): Promise<NodeJS.MemoryUsage>;
}

const EXECUTE = "/agents/clerk/execute";
const CLIENTS = 32;
const WORDS = 20;
const MIB = 1024 * 1024;

/** The server under many streams, beside a bare Hono route, and over a long life. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  return [...await streams(mock, effort), ...await throughput(mock, effort), ...await memory(mock, effort)];
}

async function streams(mock: Mock, effort: Effort): Promise<Figure[]> {
  using folder = scratch();
  using server = await startServer("troupe", mock.url, join(folder.path, "runs.db"));
  const count = scaled(2000, effort);
  // The model is slow enough for the last stream to open before the first has its answer.
  const latencyMs = 2000 + 5 * count;
  let [open, mostOpen] = [0, 0];

  async function isSound(index: number): Promise<boolean> {
    const words = WORDS + index % 50;
    const body = { message: promptFor({ steps: 2, words, latencyMs }), variables: { index } };
    const reply = await server.post(`${EXECUTE}/stream`, body);
    mostOpen = Math.max(mostOpen, ++open);
    const lines = (await text(reply).finally(() => open--)).matchAll(/^data: (.*)$/gm);
    const events = Array.from(lines, ([, data]) => JSON.parse(data));
    const said = events.flatMap((event) => event.type === "text.delta" ? [event.text] : []).join("");
    const last = events.at(-1);
    return said === answerPieces(words).join("") && last.status === "completed" &&
      last.variables.index === index && events.every((event) => event.run_id === last.run_id);
  }

  const sound = await Promise.all(
    Array.from({ length: count }, (_, index) => isSound(index).catch(() => false)),
  );
  return [
    {
      name: "Streams open at once",
      value: mostOpen,
      unit: "streams",
      target: counted(count),
      met: mostOpen === count,
    },
    atMost(0, {
      name: "Those that failed, or held another's event",
      value: sound.filter((each) => !each).length,
      unit: "streams",
    }),
  ];
}

async function throughput(mock: Mock, effort: Effort): Promise<Figure[]> {
  const count = scaled(5000, effort);
  const trials = ["bare", "troupe"].map((subject) => async (): Promise<number> => {
    using server = await startServer(subject, mock.url, "memory");
    await load(server, count / 2);
    return 1000 * count / (await timed(() => load(server, count))).wallMs!;
  });
  const [bare, ours] = await medians(trials, effort.rounds);
  return [
    { name: "A bare Hono route with the same SDK call", value: bare, unit: "requests/s" },
    { name: "The server, with the store in memory", value: ours, unit: "requests/s" },
    {
      name: "The server over the bare route",
      value: ours / bare,
      unit: "×",
      target: "≥ 0.5",
      met: ours >= bare / 2,
    },
  ];
}

async function memory(mock: Mock, effort: Effort): Promise<Figure[]> {
  using folder = scratch();
  using server = await startServer("troupe", mock.url, join(folder.path, "runs.db"));
  const [early, late] = [scaled(5000, effort), scaled(50_000, effort)];
  await load(server, early);
  const before = await server.memory();
  await load(server, late - early);
  const after = await server.memory();
  return ([["Heap", "heapUsed"], ["Resident memory", "rss"]] as const).flatMap(([label, key]) => [
    { name: `${label} after ${counted(early)} runs on SQLite`, value: before[key] / MIB, unit: "MiB" },
    atMost(1.1, {
      name: `${label} after ${counted(late)}, over that`,
      value: after[key] / before[key],
      unit: "×",
    }),
  ]);
}

/** Each client asks again as soon as it has checked its answer. */
async function load(server: Server, count: number): Promise<void> {
  const message = promptFor({ steps: 1, words: WORDS, latencyMs: 0 });
  const answer = answerPieces(WORDS).join("");
  await Promise.all(Array.from({ length: CLIENTS }, async () => {
    while (count-- > 0) {
      const { response } = await json(await server.post(EXECUTE, { message })) as { response?: string };
      verify("The answer", response, answer);
    }
  }));
}

async function startServer(...args: string[]): Promise<Server> {
  const flags = ["run", "-q", ...CONFINED, "--v8-flags=--expose-gc", benchPath("probes/server.ts")];
  const child = spawn(process.execPath, [...flags, ...args], {
    env: ENVIRONMENT,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const { value: url } = await lines.next();
  if (!URL.canParse(url)) throw new Error("The server did not start.");
  const agent = new Agent({ keepAlive: true });
  const options = { agent, method: "POST", headers: { "content-type": "application/json" } };
  return {
    post: (path, body) =>
      new Promise((resolve, reject) =>
        request(url + path, options, resolve).on("error", reject).end(JSON.stringify(body))
      ),
    async memory(): Promise<NodeJS.MemoryUsage> {
      child.stdin.write("\n");
      return JSON.parse((await lines.next()).value);
    },
    [Symbol.dispose](): void {
      agent.destroy();
      child.stdin.end();
    },
  };
}
