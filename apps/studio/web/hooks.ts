import { useEffect, useState } from "preact/hooks";
import { CHANGED } from "./api.ts";

export const POLL_MS = 3000;

export interface Loaded<Value> {
  /** The latest that arrived. A later failure keeps it. */
  readonly value?: Value;
  readonly error?: Error;
}

export function useWindowEvent(type: string, listener: () => void): void {
  useEffect(() => {
    addEventListener(type, listener);
    return () => removeEventListener(type, listener);
  }, [type, listener]);
}

/** Loads again when `key` changes, and after a failure that may pass. A `live` value is kept fresh while the tab is in view. */
export function useLoaded<Value>(key: string, load: () => Promise<Value>, live = false): Loaded<Value> {
  const [state, setState] = useState<Loaded<Value> & { key: string }>({ key });

  useEffect(() => {
    let latest = 0;
    let timer: ReturnType<typeof setTimeout>;
    async function refresh(): Promise<void> {
      clearTimeout(timer);
      const turn = ++latest;
      const outcome = await load().then((value) => ({ value, error: undefined }), (error) => ({ error }));
      if (turn !== latest) return;
      setState((before) => ({ ...before.key === key && before, key, ...outcome }));
      if (live || outcome.error && outcome.error.status !== 404) timer = setTimeout(poll, POLL_MS);
    }
    function poll(): void {
      if (document.hidden) timer = setTimeout(poll, POLL_MS);
      else refresh();
    }
    refresh();
    if (live) addEventListener(CHANGED, refresh);
    return () => {
      latest++;
      clearTimeout(timer);
      removeEventListener(CHANGED, refresh);
    };
  }, [key, live]);

  return state.key === key ? state : {};
}

export interface Action {
  readonly busy: boolean;
  readonly error?: Error;
  /** Does nothing while the last one is under way, so a double click counts once. */
  attempt(work: () => Promise<unknown>): Promise<void>;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "attempt">>({ busy: false });
  async function attempt(work: () => Promise<unknown>): Promise<void> {
    if (state.busy) return;
    setState({ busy: true });
    setState({ busy: false, error: await work().then(() => undefined, (error) => error) });
  }
  return { ...state, attempt };
}

/** State that outlives a reload. `name` must not change while its component lives. */
export function useStored<Value>(
  storage: Storage,
  name: string,
  initial: Value,
): [Value, (value: Value) => void] {
  const [value, setValue] = useState<Value>(() => JSON.parse(storage.getItem(name) ?? "null") ?? initial);
  return [value, (next) => {
    setValue(next);
    storage.setItem(name, JSON.stringify(next));
  }];
}

/** The parts of the address after `#/`. */
export function useAddress(): string[] {
  const [hash, setHash] = useState(location.hash);
  useWindowEvent("hashchange", () => setHash(location.hash));
  try {
    return hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return ["unreadable"];
  }
}
