import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { NotDoneError, workflow } from "../../../mod.ts";
import { inPostgres } from "../../plugins/stores/places.ts";
import { type Cluster, hasPostgres, startPostgres } from "../../support/postgres.ts";
import { afterTool, lastText, probe, teamWith, tempFolder } from "../../support/team.ts";

export const bytesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1")).join("");

let cluster: Promise<Cluster> | undefined;
Deno.test.afterAll(async () => await (await cluster)?.[Symbol.asyncDispose]());

export async function newDatabase(fixture?: string) {
  const server = await (cluster ??= startPostgres());
  const { location: store } = await inPostgres(server, fixture);
  return { store, bytes: () => server.dump(store) };
}

/** A test on each SQL store. `bytes` gives all the files of the one, and a dump of the other. */
export function bytesTest(name: string, fn: (store: string, bytes: () => Promise<string>) => Promise<void>) {
  Deno.test(`${name} (SQLite)`, async () => {
    await using folder = await tempFolder();
    await fn(folder.file("runs.db"), () => Promise.resolve(bytesIn(folder.path)));
  });
  Deno.test(`${name} (PostgreSQL)`, { ignore: !hasPostgres }, async () => {
    const { store, bytes } = await newDatabase();
    await fn(store, bytes);
  });
}

export const FIELDS =
  ("message variable attachment thinking argument edited result error reason memory answer " +
    "summary step question value key payload direct order child steer thrown history").split(" ");

/** The fields whose token is in a text. A token is a word and a field, such as `quinoaxerror`. */
export const fieldsIn = (text: string, word: string) =>
  FIELDS.filter((field) => text.includes(`${word}x${field}`));

/** A team that puts a token wherever its message tells it to. */
export async function clinic(options = {}) {
  const team = await teamWith((request) => {
    const word = JSON.stringify(request.messages).match(/([a-z]+)x(message|child|history|answer)/)?.[1];
    if (request.system.includes("summaries")) return `${word}xsummary`;
    if (afterTool(request) || !lastText(request).includes("xmessage")) return `${word}xanswer`;
    return {
      thinking: `${word}xthinking`,
      calls: [["remember", { text: `${word}xmemory tea` }], ["fail", { word }], ["book", {
        word,
        note: `${word}xargument`,
      }]],
    };
  }, options);
  const parameters = z.object({ word: z.string(), note: z.string().optional() });
  const book = probe("book", { parameters, approval: true, run: ({ word }) => `${word}xresult` });
  const fail = probe("fail", {
    parameters,
    run: ({ word }) => Promise.reject(new NotDoneError(`${word}xerror`)),
  });
  const pay = probe("pay", {
    parameters,
    once: ({ word }) => `${word}xorder`,
    run: ({ word }) => `${word}xorder`,
  });
  const nurse = team.member("nurse", { memory: true, tools: [book, fail] });
  const helper = team.member("helper");
  const input = z.object({ word: z.string() });
  team.workflow(
    workflow({ name: "bill", input, uses: [pay], run: ({ word }, ctx) => ctx.run(pay, { word }) }),
  );
  team.workflow(workflow({
    name: "visit",
    input,
    uses: [helper],
    async run({ word }, ctx) {
      await ctx.step(`${word}xstep`, () => 1);
      await (await ctx.start(helper, `${word}xchild`)).result();
      await ctx.ask(`${word}xquestion`, { of: "approver" });
      await ctx.waitFor("lab", { key: `${word}xkey` });
      await ctx.waitFor("call");
      throw new Error(`${word}xthrown`);
    },
  }));

  /** Leaves nine runs, of which one waits and one is pending, a session and a memory. */
  async function treat(word: string, user: string, labels?) {
    const [who, id] = [{ user, labels }, (name) => `${name}-${word.length}`];
    const chat = { ...who, session: "s" };
    await team.run(nurse, `${word}xhistory `.repeat(400), chat).result;
    await team.run(nurse, `${word}xmessage`, {
      ...chat,
      runId: id("chat"),
      variables: { ward: `${word}xvariable` },
      attachments: [{ type: "text", text: `${word}xattachment` }],
    }).result;
    await team.send(id("chat"), `${word}xsteer`);
    const edit = { arguments: { word, note: `${word}xedited` }, reason: `${word}xreason`, by: "doc" };
    await team.answer(id("chat"), edit).result;
    await team.sessions.compact("s", nurse, who).result;
    await team.run("bill", "", { ...who, variables: { word } }).result;
    await team.run("visit", "", { ...who, runId: id("visit"), variables: { word } }).result;
    await team.answer(id("visit"), { value: `${word}xvalue`, by: user }).result;
    await team.publish("lab", `${word}xkey`, `${word}xpayload`, { labels });
    await team.signal(id("visit"), "call", `${word}xdirect`).result;
    await team.fork(id("chat"), { at: 1, runId: id("fork") }).result;
    await team.queue.submit(helper, `${word}xchild`, who);
  }

  /** All that can be read through the API. */
  async function readAll() {
    const runs = await team.runs.list();
    const { sessions } = await team.store.sessions.list();
    const ofRun = ({ runId }) => Promise.all([team.store.entries(runId), team.store.commands(runId, 0)]);
    const ofUser = (key) =>
      Promise.all([
        team.store.sessions.get(key),
        team.store.sessions.transcript(key),
        team.store.memories.search({ ...key, namespace: "nurse" }, "tea", 5),
      ]);
    return JSON.parse(
      JSON.stringify([runs, await Promise.all(runs.map(ofRun)), await Promise.all(sessions.map(ofUser))]),
    );
  }

  const bill = (word, user, labels?) => team.run("bill", "", { user, labels, variables: { word } }).result;
  return Object.assign(team, { treat, readAll, bill, pay });
}
