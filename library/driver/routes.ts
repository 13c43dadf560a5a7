import { isDeepStrictEqual } from "node:util";
import type { Store } from "../../core/contracts/store.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import { SharedValue } from "../../core/engine/shared_value.ts";
import type { Definition } from "../../core/team/definition.ts";
import { grantsOf, reachable, toolName } from "../../core/team/links.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { digest } from "../../core/util/digest.ts";
import type { Json } from "../../core/util/json.ts";

/** Stands for a function, a Standard Schema or a key, which a store cannot keep. */
const CODE = "~code";

/** The definitions that a run can reach, as data, by name. */
type Route = Readonly<Record<string, Json>>;

/** Keeps each version of a team's routes in the store once, so that a run can go on along the one that it began on. */
export class Routes {
  readonly #team: Team;
  readonly #store: Store;
  readonly #kept = new WeakMap<Definition, { readonly version: number; readonly id: string }>();

  constructor(team: Team, store: Store) {
    this.#team = team;
    this.#store = store;
  }

  /** Stores the route from a definition, and gives its id. */
  async keep(root: Definition): Promise<string> {
    const { version, secrets } = this.#team;
    const known = this.#kept.get(root);
    if (known?.version === version) return known.id;
    const definitions = reachable(this.#team, root).filter((each) => isData(each));
    const route = secrets.redactJson(
      Object.fromEntries(definitions.map((each) => [each.name, this.#asData(each)])),
    );
    const id = digest(JSON.stringify(route));
    await this.#valueOf(id).update((stored) => stored ?? route);
    this.#kept.set(root, { version, id });
    return id;
  }

  /** The team with a recorded route's workflows, and those of its agents that are gone. It throws where code is missing. */
  async teamOn(id: string): Promise<Team> {
    const route = await this.#valueOf(id).get();
    if (!route) throw new Error("The store does not have the route that it began on.");
    const current = reachable(this.#team, this.#team.definitions());
    const named = new Map(current.map((each) => [each.name, each]));
    const tools = new Map(
      current.flatMap((each) => grantsOf(this.#team, each)).map((tool) => [toolName(tool), tool]),
    );
    const definitions = new Map(named);
    for (const [name, data] of Object.entries(route)) {
      const today = named.get(name);
      if (Object(data).type === "agent" && today?.type === "agent") continue;
      const current = today && isData(today) ? { code: today, data: this.#asData(today) } : {};
      definitions.set(name, withCode(data, current, name, tools) as Definition);
    }
    return this.#team.onRoute(definitions);
  }

  #asData(definition: Definition): Json {
    const steps = new Set<unknown>(this.#team.linksOf(definition).map(({ step }) => step));
    return JSON.parse(JSON.stringify(definition, function (key, written) {
      const value = this[key];
      if (steps.has(value)) return nameOf(value);
      if (key === "tools" && Array.isArray(value)) return value.map(toolName);
      const hasCredential = key === "apiKey" || (key === "a2a" && this === definition);
      return hasCredential || typeof value === "function" || "~standard" in Object(value) ? CODE : written;
    }));
  }

  #valueOf(id: string): SharedValue<Route> {
    return new SharedValue(this.#store, `route:${id}`);
  }
}

function isData({ type }: Definition): boolean {
  return type !== "function" && type !== "machine" && type !== "code";
}

/** A part of today's definition, as it is written and as a store would keep it. */
interface Current {
  readonly code?: unknown;
  readonly data?: Json;
}

/** Takes what a store could not keep from the same part of today's definition. */
function withCode(
  data: Json,
  today: Current,
  place: string,
  tools: ReadonlyMap<string, string | Tool>,
): unknown {
  if (data === CODE && today.code === undefined) throw new Error(`The code at ${place} is gone.`);
  if (data === CODE) return today.code;
  if (typeof data !== "object" || data === null) return data;
  const partAt = (key: string | number): Current => ({
    code: Object(today.code)[key],
    data: Object(today.data)[key],
  });
  if (Array.isArray(data)) {
    return data.map((each, at) =>
      withCode(each, partAt(placeOf(data, at, today.data)), `${place}.${at}`, tools)
    );
  }
  // What today's definition no longer gives is not given.
  const isGiven = (name: Json): boolean => !today.data || Boolean(Object(today.data).tools?.includes(name));
  return Object.fromEntries(
    Object.entries(data).map(([key, value]) => [
      key,
      key === "tools" && Array.isArray(value)
        ? value.filter(isGiven).map((name) => tools.get(name) ?? name)
        : withCode(value, partAt(key), `${place}.${key}`, tools),
    ]),
  );
}

/** Where an element is in today's list, or -1. One edge must never get another's condition. */
function placeOf(recorded: readonly Json[], at: number, today: Json | undefined): number {
  if (!Array.isArray(today)) return -1;
  if (isDeepStrictEqual(recorded, today)) return at;
  const isIt = (each: Json): boolean => isDeepStrictEqual(each, recorded[at]);
  return today.filter(isIt).length === 1 && recorded.filter(isIt).length === 1 ? today.findIndex(isIt) : -1;
}
