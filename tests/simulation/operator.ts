// The people around a run. One sees it through to its end, and others get in the way at any instant.
import { type RunResult, type Troupe, TroupeError, type Wait } from "../../mod.ts";
import { sleep } from "./clock.ts";
import { nameIn } from "./ledger.ts";
import { LEASE_MS, Process } from "./process.ts";
import { rootOf, SIGNAL } from "./team.ts";
import type { World } from "./world.ts";

export const MAIN = "main";
const MOST_LOOKS = 150;
/** The failures that a resume must mend once the faults have stopped. */
const PASSING = ["store_failed", "conflict", "worker_lost", "provider_unavailable", "undo_failed"];

export class Operator {
  readonly #world: World;
  readonly #processes: Process[] = [];
  readonly #slots: Process[] = [];
  readonly #errands = new Set<Promise<unknown>>();
  readonly #runs = [MAIN];
  /** Resumes that have been asked for, and those that have since been taken or refused. */
  readonly #revivals = { asked: 0, settled: 0 };
  #signals = 0;

  constructor(world: World) {
    this.#world = world;
  }

  /** The whole history: a run, its forks, and what is done with them once they have ended. */
  async work() {
    const { plan, ledger } = this.#world;
    this.#world.onInstant = () => this.#world.strikes("meddling", 0.5) && this.#aside(this.#meddle());
    if (plan.actions.values().some(({ once }) => once)) this.#runs.push("twin");
    await Promise.all(this.#runs.map((run) => this.#start(run)));
    for (const run of this.#runs) {
      if (!await this.#attend(run, this.#world.random.pick(0, 1, 1, 2))) return;
      if (plan.undoAtEnd) await this.#undo(run);
      await this.#errandsDone();
    }
    this.#world.isSettling = true;
    for (const run of this.#runs) {
      const undone = ledger.lines.some((line) => line.run === run && line.is === "undoing");
      // Someone may have resumed it since, or cancelled its undo.
      if (undone && this.#world.faults.meddling) await this.#undo(run);
      const result = await this.#attend(run);
      // The children of a run that a limit has stopped go on.
      if (result?.status === "failed") {
        for (const { id, status } of await this.#childrenOf(run)) {
          if (status !== "failed") await this.#attend(id);
        }
      }
      if (result) ledger.add(run, { is: "ended", result, undone, children: await this.#childrenOf(run) });
    }
    if (plan.replayAtEnd && !plan.change) await this.#replay();
  }

  async close() {
    this.#world.isSettling = true;
    await Promise.all(this.#processes.map((process) => process.end()));
  }

  async #start(runId: string) {
    const { plan, store } = this.#world;
    const options = { runId, ...plan.session && { session: runId } };
    while (!await store.get(runId)) {
      await this.#ask(runId, "run", (troupe) => {
        const root = rootOf(plan.root);
        return plan.background
          ? troupe.queue.submit(root, "Go", options)
          : troupe.run(root, "Go", options).result;
      });
    }
  }

  /** Does what the run needs until it has ended, and resumes it `retries` times after that. */
  async #attend(run: string, retries = 0): Promise<RunResult | undefined> {
    const { store, random, plan, ledger } = this.#world;
    for (let looks = 0; looks < MOST_LOOKS; looks++) {
      const { status, result, lease, background } = (await store.get(run))!;
      if (status === "completed") return result!;
      if (status === "failed" || status === "cancelled") {
        const { code } = result!.error!;
        const passes = PASSING.includes(code) || (code === "replay_divergence" && plan.change);
        // A child that is undone ends with the failure that it had, and its parent sees to the rest.
        if (run.includes("-") && result!.undone) return result!;
        if (!passes && retries-- <= 0) return result!;
        // A deploy that does not fit is replaced only once the errands that it was given have ended.
        if (plan.change) await sleep(100);
        await this.#resume(run);
      } else if (status === "waiting") {
        this.#checkNothingIsLeft(run, result!);
        if (!await this.#settle(run, random.pick(...result!.waiting))) await this.#resume(run);
      } else if (background) {
        await this.#process().troupe;
        await sleep(250);
      } else if (lease?.expired || random.chance(0.3)) await this.#resume(run) || await sleep(100);
      else await sleep(LEASE_MS);
    }
    const { status, result } = (await store.get(run))!;
    const why = `It is ${status}. ${result?.error?.message ?? result?.waiting.map(({ kind }) => kind) ?? ""}`;
    ledger.add(run, { is: "broken", check: "every run ends", why });
  }

  async #childrenOf(run: string) {
    const { store } = this.#world;
    const children = (await store.list({ limit: 1000 })).filter(({ id }) => id.startsWith(`${run}-`));
    return await Promise.all(children.map(async ({ id }) => (await store.get(id))!));
  }

  /** A run must not pause on a wait whose answer it has accepted. */
  #checkNothingIsLeft(run: string, { waiting }: RunResult, { ledger } = this.#world) {
    const left = ledger.lines.find((line) =>
      line.is === "answer taken" && waiting.some(({ id }) => `${run} ${id}` === line.wait)
    );
    if (left) {
      ledger.add(run, { is: "broken", check: "what is accepted is acted on", why: JSON.stringify(left) });
    }
  }

  async #settle(run: string, wait: Wait) {
    const { random, plan } = this.#world;
    if (wait.kind === "child") return await this.#attend(wait.childId!).then(() => false);
    if (wait.expiresAt && (wait.kind === "timer" || random.chance(0.4))) {
      // Now and then the answer comes at the very instant of the expiry.
      await sleep(Math.max(0, Date.parse(wait.expiresAt) - Date.now() - random.pick(0, 0, 2)));
      if (wait.kind === "timer" || random.chance(0.6)) {
        if (!plan.background) return false;
        await this.#process().troupe;
        return await sleep(500).then(() => true);
      }
    }
    if (plan.meddlings.includes("answer") && random.chance(0.2)) this.#aside(this.#answer(run, wait));
    if (plan.meddlings.includes("cancel") && this.#world.strikes("meddling", 3)) {
      this.#aside(this.#cancel(run));
    }
    return await this.#answer(run, wait);
  }

  #answer(run: string, wait: Wait) {
    const { ledger, plan } = this.#world;
    if (wait.kind === "signal" || wait.kind === "timer") return this.#signal(run);
    if (wait.kind === "child") return false;
    const answer = { id: wait.id, ...this.#decide(run, wait) };
    if (answer.approved) ledger.add(run, { is: "approving", job: `${wait.arguments.job ?? wait.tool}` });
    return this.#ask(run, `answer ${wait.kind} ${wait.tool} ${JSON.stringify(answer)}`, async (troupe) => {
      const taken = () => ledger.add(run, { is: "answer taken", wait: `${run} ${wait.id}` });
      if (plan.background) return await troupe.queue.answer(run, answer).then(taken);
      const carried = troupe.answer(run, answer);
      await carried.accepted.then(taken);
      await carried.result;
    });
  }

  /** A careful person looks a call in doubt up on the other side, and tells the truth. */
  #decide(run: string, { kind, idempotencyKey, earlier, arguments: { job } }: Wait) {
    const { ledger, plan, random } = this.#world;
    if (kind === "question") return { approved: true, value: "Yes" };
    if (earlier !== undefined && random.chance(0.3)) return { approved: true, value: { found: true } };
    if (kind === "approval") return { approved: random.chance(0.85) };
    const acted = job && plan.actions.get(nameIn(`${job}`))!.once
      ? ledger.stands(`${job}`)
      : idempotencyKey
      ? ledger.hasActed(idempotencyKey)
      : ledger.hasDone(run, `${job}`);
    if (!acted) return { approved: random.chance(0.7) };
    return { approved: true, value: { found: true } };
  }

  /** A sender that hears no reply sends the same signal again. */
  async #signal(run: string) {
    const payload = ++this.#signals;
    const options = { idempotencyKey: `k${payload}` };
    const send = () =>
      this.#ask(
        run,
        `signal ${payload}`,
        (troupe) =>
          this.#world.plan.background
            ? troupe.queue.signal(run, SIGNAL, payload, options)
            : troupe.signal(run, SIGNAL, payload, options).result,
      );
    return await send() && this.#world.random.chance(0.8) || await send();
  }

  #send(run: string) {
    const text = `Hurry ${++this.#signals}.`;
    return this.#ask(run, "send", (troupe) =>
      troupe.send(run, text).catch((error) => {
        if (error.code === "conflict") this.#world.ledger.add(run, { is: "message refused", text });
        throw error;
      }));
  }

  #resume(run: string) {
    return this.#ask(run, "resume", (troupe) => {
      if (!this.#world.plan.background) return this.#reviving(run, troupe.resume(run));
      const queued = troupe.queue.resume(run);
      return this.#reviving(run, { accepted: queued, result: queued });
    });
  }

  async #reviving(
    run: string,
    { accepted, result }: { accepted: Promise<unknown>; result: Promise<unknown> },
  ) {
    this.#revivals.asked++;
    this.#world.ledger.add(run, { is: "reviving" });
    await accepted.finally(() => this.#revivals.settled++);
    await result;
  }

  async #cancel(run: string) {
    const { settled } = this.#revivals;
    await this.#ask(run, "cancel", async (troupe) => {
      const { status } = await troupe.cancel(run);
      const wasAlone = this.#revivals.asked === settled;
      // A child's lines go under its parent, which its cancel does not stop.
      if (status !== "cancelled" || !wasAlone || run.includes("-")) return;
      this.#world.ledger.add(run, { is: "cancelled" });
    });
  }

  async #undo(run: string) {
    const { ledger } = this.#world;
    for (let tries = 0; tries < 20; tries++) {
      const isTaken = await this.#askToUndo(run);
      if (isTaken) ledger.add(run, { is: "undoing" });
      if (!await this.#attend(run) || isTaken) return;
    }
  }

  #askToUndo(run: string) {
    return this.#ask(run, "undo", async (troupe) => {
      const { error } = await troupe.undo(run).result;
      if (error && ["store_failed", "conflict"].includes(error.code)) {
        throw new TroupeError(error.message, error);
      }
    });
  }

  async #fork(source: string) {
    const { store, random, ledger } = this.#world;
    const run = `fork${this.#world.faults.meddling}`;
    const at = random.int(1, (await store.entries(source)).length);
    ledger.add(run, { is: "forking", source });
    await this.#ask(
      run,
      `fork of ${source} at ${at}`,
      (troupe) => troupe.fork(source, { at, runId: run }).result,
    );
    if (await store.get(run)) this.#runs.push(run);
  }

  async #meddle() {
    const { random, plan, store } = this.#world;
    const run = random.pick(...this.#runs);
    const meddling = random.pick(...plan.meddlings);
    if (!await store.get(run)) return;
    if (meddling === "fork") return this.#runs.length < 2 && await this.#fork(MAIN);
    if (meddling === "cancel") return await this.#cancel(run);
    if (meddling === "resume") return await this.#resume(run);
    if (meddling === "signal") return await this.#signal(run);
    if (meddling === "send") return await this.#send(run);
    const [wait] = (await store.get(run))?.result?.waiting ?? [];
    if (wait) await this.#answer(run, wait);
  }

  async #replay() {
    const { ledger, store } = this.#world;
    if ((await store.get(MAIN))!.status !== "completed") return;
    await this.#ask(MAIN, "replay", async (troupe) => {
      const before = ledger.lines.length;
      await troupe.replay(await troupe.runs.export(MAIN)).result;
      // A process that stood still may wake and make its last call meanwhile.
      const call = ledger.lines.slice(before).find((line) =>
        ["call", "undo", "model call"].includes(line.is) && !("stalled" in line && line.stalled)
      );
      if (call) {
        ledger.add(MAIN, { is: "broken", check: "a replay calls nothing", why: JSON.stringify(call) });
      }
    });
  }

  /** Asks something of one of two processes, and resolves to whether it was done. */
  async #ask(run: string, what: string, request: (troupe: Troupe) => Promise<unknown>) {
    const { ledger, plan } = this.#world;
    const process = this.#process();
    const troupe = await process.troupe;
    ledger.note(run, `${process.name} is asked: ${what}`);
    try {
      await request(troupe);
      return process.alive;
    } catch (error) {
      if (!process.alive) return false;
      const { code, message, stack } = error as TroupeError;
      ledger.note(run, `${process.name} refuses ${what.split(" ")[0]}: ${message}`);
      const isFair = error instanceof TroupeError && code !== "internal" &&
        (code !== "replay_divergence" || plan.change);
      if (!isFair) {
        ledger.add(run, { is: "broken", check: "no error is Troupe's own", why: code ? message : stack! });
      }
      return false;
    }
  }

  #process() {
    const { random, plan } = this.#world;
    const slot = random.chance(0.25) ? 1 : 0;
    // A deploy that a run does not fit is replaced sooner or later.
    if (plan.change && this.#slots[slot]?.alive && !this.#errands.size && random.chance(0.15)) {
      this.#slots[slot].crash("for a deploy");
    }
    if (this.#slots[slot]?.alive) return this.#slots[slot];
    const change = this.#processes.length && random.chance(0.5) ? plan.change : undefined;
    const process = new Process(`p${this.#processes.length + 1}${change ? "*" : ""}`, this.#world, change);
    this.#processes.push(process);
    return this.#slots[slot] = process;
  }

  #aside(errand: Promise<unknown>) {
    const tracked = errand.finally(() => this.#errands.delete(tracked));
    this.#errands.add(tracked);
  }

  async #errandsDone() {
    while (this.#errands.size) await Promise.all(this.#errands);
  }
}
