import { END } from "../../core/team/defaults.ts";
import type { GraphDefinition } from "../../core/team/definition.ts";
import type { Problem } from "../../core/data/errors.ts";
import { nameOf } from "../../core/team/steps.ts";
import { linksOf, pathOf } from "./links.ts";
import type { ModelUse } from "./models.ts";
import { isUnconditional, routesOf } from "./routes.ts";
import { append, trail, walk } from "./walk.ts";

export function graphWarnings(graph: GraphDefinition): Problem[] {
  const at = pathOf(graph);
  const { next, shadowed } = routesOf(graph);
  const places = new Map(linksOf(graph).map(({ step, path }) => [nameOf(step), [...at, ...path]]));
  const previous = new Map<string, string[]>();
  for (const [from, targets] of next) for (const to of targets) append(previous, to, from);
  const reached = new Set(walk([nameOf(graph.entry)], (name) => next.get(name) ?? []).order);
  const ending = new Set(walk([END], (name) => previous.get(name) ?? []).order);
  const trapped = [...next.keys()].filter((name) => reached.has(name) && !ending.has(name));
  return [
    ...[...next.keys()].filter((name) => !reached.has(name)).map((name) => ({
      message: `The node "${name}" is unreachable. Add an edge to it, or remove it.`,
      path: places.get(name)!,
    })),
    ...walk(trapped, (name) => next.get(name)!).cycles.map((cycle) => ({
      message: `The cycle ${trail([...cycle, cycle[0]])} has no way out, so a run that enters it fails at ` +
        `max_steps. Add a conditional edge to ${END}.`,
      path: places.get(cycle[0])!,
    })),
    // A second edge without a condition is an error, and is reported as one.
    ...shadowed.filter((index) => !isUnconditional(graph.edges[index])).map((index) => ({
      message: "This edge is never tried, since one before it is always taken. Move it up.",
      path: [...at, "edges", index],
    })),
  ];
}

/** Each warning comes once, at the first key that it applies to. */
export function modelWarnings(uses: readonly ModelUse[]): Problem[] {
  const warnings = new Map<string, Problem>();
  for (const { model, info, path } of uses) {
    if (!model) continue;
    const { apiKey, baseUrl } = model.settings;
    const missing = apiKey || baseUrl ? undefined : model.provider.missingSetup?.();
    const retired = info.retired && `${model.id} is retired: ${info.retired}`;
    for (const message of [missing, retired]) {
      if (message && !warnings.has(message)) warnings.set(message, { message, path });
    }
  }
  return [...warnings.values()];
}
