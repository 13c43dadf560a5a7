import { z } from "zod";
import { messageOf } from "../data/errors.ts";
import { isRecord, toJson } from "../util/json.ts";
import { suggest } from "../util/suggest.ts";
import type { Path } from "./document.ts";
import type { Report } from "./report.ts";
import { coerce, mismatch, sameWord } from "./scalars.ts";
import { type Traits, traits } from "./schema/values.ts";
import { type Env, expand } from "./variables.ts";

type Shape = Record<string, z.ZodType>;

/** Where a value stands, and what an unset variable draws there. Without `unset`, variables stay as typed. */
interface Place extends Pick<Traits, "unset"> {
  readonly path: Path;
}

/**
 * Reads data against a schema as people write it. zod's own parse gives all or nothing, whereas this reports
 * each bad value and leaves only that out, so that the rest can still be checked.
 */
export class Reader {
  readonly #report: Report;
  readonly #env: Env;
  readonly #foreign: boolean;

  /** In a `foreign` file, which another program also reads, an unknown key is only a warning. */
  constructor(report: Report, env: Env, { foreign = false } = {}) {
    this.#report = report;
    this.#env = env;
    this.#foreign = foreign;
  }

  read<T>(schema: z.ZodType<T>, path: Path = []): T | undefined {
    return this.#value(schema, this.#report.written(path), { path }) as T | undefined;
  }

  #value(schema: z.ZodType, value: unknown, outer: Place): unknown {
    const place = { ...outer, unset: traits.get(schema)?.unset ?? outer.unset };
    if (schema instanceof z.ZodOptional) return this.#value(schema.unwrap() as z.ZodType, value, place);
    if (schema instanceof z.ZodUnion) return this.#union(schema, value, place);
    if (schema instanceof z.ZodArray && !isRecord(value)) return this.#list(schema, [value].flat(), place);
    if (schema instanceof z.ZodObject && isRecord(value)) return this.#object(schema.shape, value, place);
    if (schema instanceof z.ZodRecord && isRecord(value)) return this.#record(schema, value, place);
    return this.#scalar(schema, value, place);
  }

  #union(schema: z.ZodUnion, value: unknown, place: Place): unknown {
    const options = schema.options as z.ZodType[];
    const isMap = (option: z.ZodType): boolean =>
      option instanceof z.ZodObject || option instanceof z.ZodRecord;
    const fitting = Array.isArray(value) ? [] : options.filter((option) => isMap(option) === isRecord(value));
    if (!fitting.length) return this.#report.problem(place.path, mismatch(schema, value));
    if (fitting.length === 1 || !isRecord(value)) {
      const takes = (option: z.ZodType): boolean =>
        option.safeParse(coerce(option, value, () => undefined)).success;
      return this.#value(fitting.length > 1 && fitting.find(takes) || fitting[0], value, place);
    }

    const shapes = fitting.map((option) => (option as z.ZodObject<Shape>).shape);
    if (!(schema instanceof z.ZodDiscriminatedUnion)) {
      const overlaps = shapes.map((shape) => Object.keys(shape).filter((key) => key in value).length);
      return this.#object(shapes[overlaps.indexOf(Math.max(...overlaps))], value, place);
    }
    const types = shapes.map(({ type }) => (type as z.ZodLiteral<string>).value);
    const shape = shapes[types.findIndex((type) => sameWord(type, value.type))];
    if (shape) return this.#object(shape, value, place);
    this.#report.problem([...place.path, "type"], mismatch(z.enum(types), value.type));
  }

  #object(shape: Shape, value: Record<string, unknown>, place: Place): unknown {
    // A server that is switched off may lack its variables, and that is worth no warning.
    if (shape.disabled && value.disabled === true) return { disabled: true };
    const read: Record<string, unknown> = {};
    const hints: string[] = [];
    for (const [key, member] of Object.entries(value)) {
      if (key.startsWith("x-")) continue;
      if (!Object.hasOwn(shape, key)) hints.push(this.#unknownKey(key, Object.keys(shape), place));
      else if (!isAbsent(member)) {
        const result = this.#value(shape[key], member, inside(place, key));
        if (result !== undefined) read[key] = result;
      }
    }
    const lacking = Object.keys(shape).filter((key) => !(key in read || shape[key] instanceof z.ZodOptional));
    for (const key of lacking) {
      const reported = !isAbsent(value[key]) || (!this.#foreign && hints.join().includes(`"${key}"`));
      if (!reported) this.#report.problem(place.path, `Add the key "${key}". ${shape[key].description}`);
    }
    return lacking.length ? undefined : read;
  }

  /** Returns the hint that it gave. */
  #unknownKey(key: string, known: string[], place: Place): string {
    const { path } = inside(place, key);
    const hint = suggest(key, known);
    if (this.#foreign) this.#report.warning(path, `This key is not used.${hint}`);
    else if (sameWord("api_key", key)) {
      this.#report.problem(path, "Keep keys in a variable, and name it in providers.NAME.api_key_env.");
    } else this.#report.problem(path, `Unknown key.${hint || ` The keys here are ${known.join(", ")}.`}`);
    return hint;
  }

  #list(schema: z.ZodArray, items: unknown[], place: Place): unknown[] | undefined {
    // An empty argument means something to a program, whereas an empty name is only a gap.
    const isBlank = (item: unknown): boolean =>
      isAbsent(item) || (item === "" && place.path.at(-1) !== "args");
    const read = items.map((item, index) =>
      isBlank(item) ? undefined : this.#value(schema.element as z.ZodType, item, inside(place, index))
    );
    const kept = [...read.keys()].filter((index) => read[index] !== undefined);
    if (kept.length < items.length) this.#report.kept(place.path, kept);
    // A list of nothing but mistakes must not go on to be reported as empty.
    return kept.length || items.every(isBlank) ? kept.map((index) => read[index]) : undefined;
  }

  #record(schema: z.ZodRecord, value: Record<string, unknown>, place: Place): unknown {
    const member = schema.valueType as z.ZodType;
    if (member instanceof z.ZodUnknown) return this.#data(value, place);
    const holdsText = member instanceof z.ZodString;
    // `x-api-key` is a header, and not a note.
    const entries = Object.entries(value).filter(([key]) => holdsText || !isNote(key, place));
    return Object.fromEntries(entries.flatMap(([key, each]) => {
      const read = this.#value(member, each ?? (holdsText ? "" : {}), inside(place, key));
      return read === undefined ? [] : [[key, read]];
    }));
  }

  #data(value: object, place: Place): unknown {
    if ("~standard" in value) {
      return this.#report.problem(place.path, "A config holds only data: give JSON Schema.");
    }
    try {
      const fill = (_key: string, each: unknown): unknown =>
        typeof each === "string" ? this.#expand(each, place).text : each;
      return JSON.parse(JSON.stringify(toJson(value, "this value")), fill);
    } catch (error) {
      this.#report.problem(place.path, `${messageOf(error)}.`);
    }
  }

  #scalar(schema: z.ZodType, written: unknown, place: Place): unknown {
    const { text, whole } = typeof written === "string" ? this.#expand(written, place) : { whole: true };
    if (!whole) return place.unset === "warning" && schema instanceof z.ZodString ? text : undefined;
    const value = coerce(schema, text ?? written, () => this.#report.source.spellingOf?.(place.path));
    const { data, error } = schema.safeParse(value);
    if (!error) return data;
    const breaksRule = schema instanceof z.ZodString && typeof value === "string";
    this.#report.problem(place.path, breaksRule ? error.issues[0].message : mismatch(schema, written));
  }

  #expand(written: string, { path, unset }: Place): { text?: string; whole: boolean } {
    if (!unset) return { text: written, whole: true };
    let whole = true;
    const text = expand(written, this.#env, (name) => {
      whole = false;
      const mend = `Set it, put it in .env, or write \${${name}:-default}.`;
      this.#report[unset](path, `The variable ${name} is not set. ${mend}`);
    });
    return { text, whole };
  }
}

function inside(place: Place, key: string | number): Place {
  return { ...place, path: [...place.path, key] };
}

function isAbsent(value: unknown): boolean {
  return value === null || value === undefined;
}

/** Among prices, a key such as `x-ai/grok` is a model. */
function isNote(key: string, { path }: Place): boolean {
  return key === "$schema" || (key.startsWith("x-") && path.at(-1) !== "prices");
}
