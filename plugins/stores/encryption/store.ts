import type {
  AppendOptions,
  Memory,
  MemoryScope,
  Recoding,
  RunRecord,
  Store,
  TakenRun,
  Taker,
} from "../../../core/contracts/store.ts";
import { encryptedCursors } from "./cursors.ts";
import { composed, type Forms } from "./forms.ts";
import { keyIdIn } from "./key.ts";
import type { Keyring } from "./keyring.ts";

/**
 * Encrypts what goes into any store, and decrypts what comes out. With no keys it writes plain text, and refuses
 * to read what another process has encrypted. `enlist` is called before the first write.
 */
export function withEncryption(
  store: Store,
  keyring: Keyring,
  forms: Forms,
  enlist: () => Promise<void>,
): Store {
  const { sealed, opened } = forms;
  let isEnlisted = false;
  let enlisting: Promise<void> | undefined;

  function ready(): Promise<void> | undefined {
    if (isEnlisted) return undefined;
    return enlisting ??= enlist().then(() => void (isEnlisted = true)).finally(() => enlisting = undefined);
  }

  /** Passes a write's arguments on in their encrypted form. */
  function sealing<Args extends unknown[], Result>(
    write: (...args: Args) => Promise<Result>,
    seal: NoInfer<(...args: Args) => Args>,
  ): (...args: Args) => Promise<Result> {
    if (!keyring.hasKeys) return write;
    return async (...args) => {
      if (!isEnlisted) await ready();
      return await write(...seal(...args));
    };
  }

  /** A text under an unknown key is either a user's own words, or a sign that the store has a new key. */
  async function requireKeysOf(texts: readonly (string | undefined)[]): Promise<void> {
    const keyIds = texts.flatMap((text) => keyIdIn(text ?? "") ?? []);
    if (keyIds.some((id) => !keyring.has(id))) await keyring.check();
  }

  function openRun(run: RunRecord): RunRecord {
    const { message, result } = run;
    return {
      ...run,
      ...message && { message: opened.text(message) },
      result: result && opened.result(result),
    };
  }

  async function openRuns(runs: readonly RunRecord[]): Promise<RunRecord[]> {
    await requireKeysOf(runs.map(({ message }) => message));
    return runs.map(openRun);
  }

  async function openMemories(memories: readonly Memory[]): Promise<Memory[]> {
    await requireKeysOf(memories.map(({ text }) => text));
    return memories.map((memory) => ({ ...memory, text: opened.text(memory.text) }));
  }

  /** No index is kept of encrypted memories, as even one of digests would tell which words are common. */
  async function search(scope: MemoryScope, query: string, limit: number): Promise<Memory[]> {
    if (!keyring.hasKeys) return await openMemories(await store.memories.search(scope, query, limit));
    const all = await openMemories(await store.memories.list(scope, Number.MAX_SAFE_INTEGER));
    return (await import("../words.ts")).bestMatches(all, query, limit);
  }

  /** A worker that finds the store to have a new key gives back what it took, and takes no more. */
  function openTaker(taker: Taker): Taker {
    let lacksKey = false;
    return {
      async take(count, lease): ReturnType<Taker["take"]> {
        if (lacksKey) await keyring.check();
        const { runs, more } = await taker.take(count, lease);
        await requireKeysOf(runs.map(({ record }) => record.message)).catch(async (error) => {
          lacksKey = true;
          for (const { record: { id, version } } of runs) await store.update(id, { version, to: "returned" });
          throw error;
        });
        return { runs: runs.map(openTaken), more };
      },
      leave: () => taker.leave(),
    };
  }

  /** One that cannot be decrypted fails when it is read again, and does not hold up the others. */
  function openTaken({ record, entries, commands }: TakenRun): TakenRun {
    try {
      return {
        record: openRun(record),
        entries: entries?.map(opened.entry),
        commands: commands?.map(opened.command),
      };
    } catch {
      return { record };
    }
  }

  function sealRelease(options: AppendOptions | undefined): AppendOptions | undefined {
    if (!options?.release) return options;
    const { result, session: plain } = options.release;
    const session = plain &&
      { ...plain, record: sealed.session(plain.record), added: plain.added.map(sealed.message) };
    return { ...options, release: { ...options.release, result: sealed.result(result), session } };
  }

  const update = sealing<Parameters<Store["update"]>, Awaited<ReturnType<Store["update"]>>>(
    (...args) => store.update(...args),
    (runId, change) => [runId, { ...change, command: change.command && sealed.command(change.command) }],
  );

  return {
    location: store.location,
    create: sealing<Parameters<Store["create"]>, void>(
      (...args) => store.create(...args),
      (run, entries, ...rest) => [
        run.message === undefined ? run : { ...run, message: sealed.text(run.message) },
        entries.map(sealed.entry),
        ...rest,
      ],
    ),
    append: sealing<Parameters<Store["append"]>, boolean>(
      (...args) => store.append(...args),
      (lease, entries, options) => [lease, entries.map(sealed.entry), sealRelease(options)],
    ),
    async update(runId, change): ReturnType<Store["update"]> {
      const outcome = await update(runId, change);
      return typeof outcome === "string" ? outcome : openRun(outcome);
    },
    async get(runId): Promise<RunRecord | undefined> {
      const run = await store.get(runId);
      return run && (await openRuns([run]))[0];
    },
    list: async (query) => await openRuns(await store.list(query)),
    entries: async (...args) => (await store.entries(...args)).map(opened.entry),
    commands: async (...args) => (await store.commands(...args)).map(opened.command),
    sessions: {
      get: (key) => store.sessions.get(key).then((record) => record && opened.session(record)),
      transcript: async (key) => (await store.sessions.transcript(key)).map(opened.message),
      list: (query) => store.sessions.list(query),
      onlyTenant: (userId) => store.sessions.onlyTenant(userId),
      delete: (key) => store.sessions.delete(key),
    },
    memories: {
      add: sealing<[MemoryScope, Memory], void>(
        (...args) => store.memories.add(...args),
        (scope, memory) => [scope, { ...memory, text: sealed.text(memory.text) }],
      ),
      search,
      list: async (...args) => await openMemories(await store.memories.list(...args)),
      remove: (...args) => store.memories.remove(...args),
    },
    cursors: encryptedCursors(store.cursors, keyring, forms, ready),
    coordinator: {
      join: async (worker) => openTaker(await store.coordinator.join(worker)),
      watch: (listener) => store.coordinator.watch(listener),
      newOwner: () => store.coordinator.newOwner(),
      keep: (...args) => store.coordinator.keep(...args),
      drop: (lease) => store.coordinator.drop(lease),
    },
    rewrite: sealing<[Recoding], void>(
      (recoding) => store.rewrite(recoding),
      (recoding) => [composed(opened, recoding, sealed)],
    ),

    // These take and give no content.
    backlog: () => store.backlog(),
    renew: (...args) => store.renew(...args),
    delete: (runId) => store.delete(runId),
    prune: (...args) => store.prune(...args),
    erase: (erasure) => store.erase(erasure),
    usage: (query) => store.usage(query),
    reserve: (...args) => store.reserve(...args),
    audit: store.audit,
    timers: store.timers,
    close: () => store.close(),
  };
}
