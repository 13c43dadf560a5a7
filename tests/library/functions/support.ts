import { StoreError, workflow } from "../../../mod.ts";
import { memoryStore } from "../../../plugins/stores/mod.ts";
import { says, teamWith, until } from "../../support/team.ts";

export const ANY = { type: "object" };
export const NUMBER = { type: "number" };

/** Declares a function workflow. */
export const code = (team, name, uses, run, rest = {}) =>
  team.workflow(workflow({ name, uses, run, ...rest }));

/** A team that is made anew for each command, so that each goes on from the store alone. */
export function restarting(declare, { script = says, store = memoryStore(), ...options } = {}) {
  const requests = [];
  async function open(more = {}) {
    const team = await teamWith((request, signal) => (requests.push(request), script(request, signal)), {
      store,
      ...options,
      ...more,
    });
    declare(team);
    return team;
  }
  async function use(work) {
    await using team = await open();
    return await work(team);
  }
  return {
    store,
    requests,
    open,
    use,
    run: (runId = "r", options = {}, name = "w") =>
      use((team) => team.run(name, "go", { runId, ...options }).result),
    resume: (runId = "r", options = {}) => use((team) => team.resume(runId, options).result),
    answer: (answer, runId = "r") => use((team) => team.answer(runId, answer).result),
    signal: (name, payload = null, runId = "r") => use((team) => team.signal(runId, name, payload).result),
    publish: (...args) => use((team) => team.publish(...args)),
    undo: (runId = "r") => use((team) => team.undo(runId).result),
    cancel: (runId = "r") => use((team) => team.cancel(runId)),
    get: (runId = "r") => use((team) => team.runs.get(runId)),
    prune: () => use((team) => team.runs.prune(new Date(Date.now() + 1000))),
  };
}

/** The same, for a team whose workflow `w` is this function. */
export const withFunction = (uses, run, rest = {}, options = {}) =>
  restarting((team) => code(team, "w", uses, run, rest), options);

export const kinds = ({ waiting }) => waiting.map(({ kind }) => kind);
export const outcome = ({ status, error, output }) =>
  error ? error.code : status === "completed" ? output : status;
export const codeOf = (error) => error.code;

const WRITES = ["create", "append", "update", "swap"];

/** Gives a new store for each write that some work makes. `crash` does the work in a process that dies at that write. */
export async function* crashing() {
  for (let fatal = 1, hasDied = true; hasDied; fatal++) {
    const store = memoryStore();
    let writes = 0;
    const mortal = (target) =>
      new Proxy(target, {
        get(_target, name) {
          const member = target[name];
          if (name === "cursors") return mortal(member);
          if (typeof member !== "function") return member;
          return (...args) =>
            (writes += Number(WRITES.includes(name))) >= fatal
              ? Promise.reject(new StoreError("The process has died."))
              : member.apply(target, args);
        },
      });
    const crash = async (site, work) => {
      {
        await using team = await site.open({ store: mortal(store), leaseMs: 100 });
        await work(team).catch(() => {});
      }
      hasDied = writes >= fatal;
      await until(async () => (await store.list({})).every(({ lease }) => !lease || lease.expired));
    };
    yield { store, crash, label: `after a crash at write ${fatal}` };
  }
}
