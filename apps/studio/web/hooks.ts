import { useEffect, useRef, useState } from "preact/hooks";
import { CHANGED, isUnconfirmed } from "./api.ts";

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
      if (live || isUnconfirmed(outcome.error)) timer = setTimeout(poll, POLL_MS);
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
  const isBusy = useRef(false);
  async function attempt(work: () => Promise<unknown>): Promise<void> {
    if (isBusy.current) return;
    isBusy.current = true;
    setState({ busy: true });
    const error = await Promise.resolve().then(work).then(() => undefined, (error) => error);
    isBusy.current = false;
    setState({ busy: false, error });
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

/** A live value that stands still while the pointer is over the element that gets `holding`. */
export function useHeld<Value>(value: Value, key: string): [Value, holding: object] {
  const [isHeld, setHeld] = useState(false);
  const shown = useRef({ value, key });
  if (!isHeld || key !== shown.current.key || shown.current.value === undefined) {
    shown.current = { value, key };
  }
  const holding = { onPointerEnter: () => setHeld(true), onPointerLeave: () => setHeld(false) };
  return [shown.current.value, holding];
}

export interface ListWindow {
  readonly from: number;
  readonly to: number;
  widen(side: "before" | "after"): void;
}

/** The part of a long list to draw. It jumps to hold the item at `focus`, unless that is -1. */
export function useWindowOf(focus: number, size: number): ListWindow {
  const range = useRef({ from: 0, to: size }).current;
  const [, setWidenings] = useState(0);
  if (focus >= 0 && (focus < range.from || focus >= range.to)) {
    range.from = Math.max(0, focus - size / 2);
    range.to = range.from + size;
  }
  function widen(side: "before" | "after"): void {
    if (side === "before") range.from = Math.max(0, range.from - size);
    else range.to += size;
    setWidenings((count) => count + 1);
  }
  return { ...range, widen };
}
