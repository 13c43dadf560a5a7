// What a seed stands for, as plain data: a team, and how often each thing goes wrong.
import { randomFrom } from "./random.ts";

/** Where in a team something is. */
export interface Place {
  /** The loops and maps around it. Each keeps its pass or its element in a variable of its name. */
  counters: string[];
  /** The choices that lead to it. `depth` is how many of the counters are outside the choice. */
  arms: { choice: string; depth: number; arm: "try" | "then" | "else" }[];
  /** The nearest workflow around it that undoes. */
  undoer?: { name: string; depth: number };
  /** It is in a child run. */
  inChild?: boolean;
  /** How often a run that completes must have come here. */
  times: number;
}

/** A tool, a step or an effect. A bare one says nothing about itself, and so is unsafe. */
export interface Action {
  name: string;
  safety: "unsafe" | "keyed" | "readOnly" | "bare";
  approval?: boolean;
  undo?: boolean;
  retries?: number;
  /** It has its job as a `once` key, which a twin of the run shares. */
  once?: boolean;
  /** What it gives holds `PLANTED`. */
  untrusted?: boolean;
  place: Place;
}

export interface Agent {
  kind: "agent";
  name: string;
  place: Place;
  tools: Action[];
  style: "one by one" | "at once" | "script" | "script at once";
  /** It makes a call that failed once more. */
  stubborn: boolean;
  /** Its calls have no arguments. The job is in the variables, so each element of a map makes equal calls. */
  equalCalls: boolean;
  asks: boolean;
  expires: boolean;
  callee?: Node;
  transfersTo?: string;
}

export type Node =
  | Agent
  | { kind: "step"; name: string; action: Action }
  | { kind: "machine"; name: string; try?: Action; then: Action; else: Action; afterMs?: number }
  | { kind: "timer"; name: string }
  | { kind: "signal"; name: string; place: Place; expires: boolean }
  | {
    kind: "function";
    name: string;
    style: "in order" | "at once" | "map" | "child runs";
    children: Node[];
    /** It ends with these. */
    inline: Action;
    tool: Action;
    undo: boolean;
  }
  | { kind: "swarm"; name: string; children: Agent[] }
  | { kind: "sequential" | "parallel" | "dag"; name: string; children: Node[]; undo: boolean }
  | { kind: "loop" | "map"; name: string; children: [Node]; undo: boolean }
  | { kind: "router" | "rescue"; name: string; children: [first: Node, then: Node, otherwise: Node] };

export type Meddling = "cancel" | "resume" | "fork" | "answer" | "signal" | "send";
export type Change = "a step is added" | "a tool is removed" | "keyed becomes unsafe" | "all needs approval";

export interface Plan {
  seed: number;
  root: Node;
  actions: Map<string, Action>;
  agents: Map<string, Agent>;
  hasChildRuns: boolean;
  background: boolean;
  session: boolean;
  limits: { maxSteps: number; tokens?: number };
  /** The tokens of a stored budget. */
  budget?: number;
  /** What differs in the config of some processes. */
  change?: Change;
  /** Chances: of a write to the store, of a call, or of any use of the store. */
  rates: Record<
    "crash" | "stall" | "storeFails" | "actionFails" | "modelFails" | "meddling" | "slow" | "slowWrites",
    number
  >;
  meddlings: Meddling[];
  /** The one crash of the history: before the first write is 0, after it 1, before the second 2, and so on. */
  crashAt?: number;
  undoAtEnd: boolean;
  replayAtEnd: boolean;
}

/** The passes of each loop, and the elements of each map. */
export const ROUNDS = 2;
export const PLANTED = "planted";

export function planOf(seed: number, { scripts = 0.02 } = {}): Plan {
  const { chance, pick, int, list } = randomFrom(seed);
  const actions = new Map<string, Action>();
  const agents = new Map<string, Agent>();
  const hasOnce = chance(0.15);
  const marking = randomFrom(-seed);
  const untrustedShare = marking.pick(0, 0, 0, 0.4);
  let hasChildRuns = false;
  let count = 0;
  const nameFor = (kind: string) => `${kind}${++count}`;
  const optional = (place: Place): Place => ({ ...place, times: 0 });
  const armOf = (place: Place, choice: string, arm: "try" | "then" | "else"): Place => (
    { ...optional(place), arms: [...place.arms, { choice, depth: place.counters.length, arm }] }
  );

  function action(kind: "tool" | "step" | "effect", place: Place): Action {
    const safety = kind === "tool"
      ? pick("unsafe", "unsafe", "keyed", "readOnly")
      : pick("unsafe", "unsafe", "keyed", "keyed", "readOnly", "bare");
    const made = {
      name: nameFor(kind),
      safety,
      approval: kind === "tool" && chance(0.3),
      undo: kind !== "effect" && (safety === "unsafe" || safety === "keyed") && chance(0.8),
      retries: kind !== "tool" && safety !== "bare" ? pick(0, 0, 1, 2, 6) : 0,
      once: kind === "tool" && safety === "unsafe" && hasOnce && chance(0.7),
      untrusted: kind === "tool" && marking.chance(untrustedShare),
      place,
    } as Action;
    actions.set(made.name, made);
    return made;
  }

  function agent(place: Place): Agent {
    const made: Agent = {
      kind: "agent",
      name: nameFor("agent"),
      place,
      tools: list(1, pick(1, 2, 3), () => action("tool", optional(place))),
      style: chance(scripts) ? pick("script", "script at once") : pick("one by one", "at once"),
      stubborn: chance(0.6),
      equalCalls: place.counters.length > 0 && place.counters.every((name) => name.startsWith("map")) &&
        chance(0.5),
      asks: chance(0.1),
      expires: chance(0.15),
    };
    // An undo is not given the variables, and an approval does not show them.
    if (made.equalCalls) {
      for (const tool of made.tools) Object.assign(tool, { undo: false, approval: false, once: false });
    }
    agents.set(made.name, made);
    return made;
  }

  function step(place: Place): Node {
    const made = action("step", place);
    return { kind: "step", name: made.name, action: made };
  }

  function leaf(place: Place): Node {
    const kind = pick(
      "agent",
      "agent",
      "agent",
      "step",
      "step",
      "step",
      "machine",
      "machine",
      "timer",
      "signal",
    );
    if (kind === "step") return step(place);
    if (kind === "machine") {
      const name = nameFor(kind);
      const onSignal = chance(0.25);
      return {
        kind,
        name,
        try: onSignal ? undefined : action("effect", armOf(place, name, "try")),
        then: action("effect", armOf(place, name, "then")),
        else: action("effect", armOf(place, name, "else")),
        afterMs: onSignal || chance(0.3) ? pick(5, 2000) : undefined,
      };
    }
    if (kind === "agent") return agent(place);
    if (kind === "timer") return { kind, name: nameFor(kind) };
    return { kind: "signal", name: nameFor(kind), place, expires: chance(0.5) };
  }

  function node(place: Place, depth: number): Node {
    if (depth === 0) return leaf(place);
    const inner = (at: Place) => node(at, chance(0.6) ? 0 : depth - 1);
    const kind = pick(
      ...["sequential", "sequential", "parallel", "dag", "loop", "map", "router", "swarm", "caller"] as const,
      ...["rescue", "rescue", "function", "function", "function"] as const,
    );
    if (kind === "caller") return Object.assign(agent(place), { callee: inner(optional(place)) });
    const name = nameFor(kind);
    if (kind === "swarm") {
      const children = [agent(place), agent(place)];
      children[0].transfersTo = children[1].name;
      return { kind, name, children };
    }
    if (kind === "router" || kind === "rescue") {
      const [first, then, otherwise] = (["try", "then", "else"] as const)
        .map((arm) => inner(armOf(place, name, arm)));
      return { kind, name, children: [first, then, otherwise] };
    }
    const undo = chance(0.4);
    const within = undo ? { ...place, undoer: { name, depth: place.counters.length } } : place;
    if (kind === "function") {
      const style = pick("in order", "at once", "map", "child runs", "child runs");
      const each = { ...within, counters: [...place.counters, `map_${name}`], times: place.times * ROUNDS };
      // Its parent goes on however it ends.
      const child = () => {
        const at = { ...optional(within), inChild: true };
        hasChildRuns = true;
        return chance(0.5) ? agent(at) : {
          kind: "sequential",
          name: nameFor("child"),
          undo: false,
          children: list(1, 2, () => step(at)),
        } satisfies Node;
      };
      const children = style === "map"
        ? [inner(each)]
        : list(1, 2, style === "child runs" ? child : () => inner(within));
      return {
        kind,
        name,
        style,
        undo,
        children,
        inline: action("step", within),
        tool: action("tool", within),
      };
    }
    if (kind === "loop" || kind === "map") {
      const each = { ...within, counters: [...place.counters, name], times: place.times * ROUNDS };
      return { kind, name, undo, children: [inner(each)] };
    }
    return { kind, name, undo, children: list(2, pick(2, 3), () => inner(within)) };
  }

  const root = node({ counters: [], arms: [], times: 1 }, chance(0.03) ? 3 : pick(0, 0, 0, 1, 1, 1, 2));
  // Each history has only some kinds of fault, as with all of them at once few runs would get far.
  const rate = (share: number, most: number) => chance(share) ? most * pick(0.3, 1) : 0;
  const meddlings: Meddling[] = [
    "cancel",
    "resume",
    "fork",
    "answer",
    "signal",
    "send",
  ];
  return {
    seed,
    root,
    actions,
    agents,
    hasChildRuns,
    background: chance(0.2),
    session: chance(0.15),
    limits: { maxSteps: chance(0.08) ? int(1, 8) : 1000, tokens: chance(0.1) ? int(500, 4000) : undefined },
    budget: chance(0.08) ? int(1000, 6000) : undefined,
    change: [...agents.values()].some(({ style }) => style.startsWith("script")) && chance(0.5)
      ? "a tool is removed"
      : chance(0.15)
      ? pick<Change>("a step is added", "a tool is removed", "keyed becomes unsafe", "all needs approval")
      : undefined,
    rates: {
      crash: rate(0.7, 0.2),
      stall: rate(0.1, 0.1),
      storeFails: rate(0.15, 0.1),
      actionFails: rate(0.7, 0.5),
      modelFails: rate(0.3, 0.3),
      meddling: rate(0.6, 0.2),
      slow: rate(0.5, 0.5),
      slowWrites: rate(0.25, 0.3),
    },
    meddlings: list(1, 3, () => pick(...meddlings)).filter((each) => each !== "fork" || !hasChildRuns),
    undoAtEnd: chance(0.35),
    replayAtEnd: chance(0.1),
  };
}

/** A team as an outline, for the report of a failure. */
export function outline(node: Node, indent = ""): string {
  const words = (thing: object) =>
    Object.entries(thing).filter(([key, value]) => value && typeof value !== "object" && key !== "kind")
      .map(([key, value]) => value === true ? key : typeof value === "number" ? `${key}=${value}` : value)
      .join(" ");
  const { tools = [], children = [], callee, ...rest } = node as Partial<Agent> & { children?: Node[] };
  const actions = [...tools, ...Object.values(rest).filter((each) => Object(each).safety)];
  return [
    indent + words(node) + actions.map((action) => ` (${words(action as Action)})`).join(""),
    ...[...children, ...callee ? [callee] : []].map((child) => outline(child, `${indent}  `)),
  ].join("\n");
}
