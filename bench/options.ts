import { parseArgs } from "node:util";
import { type Effort, FULL } from "./harness/effort.ts";

export interface Options extends Effort {
  /** Workloads or comparisons, or features. None means all. */
  readonly names: readonly string[];
  readonly subjects?: readonly string[];
  readonly profile?: string;
  readonly quick?: boolean;
  readonly json?: boolean;
  readonly markdown?: boolean;
  readonly features?: boolean;
  readonly help?: boolean;
}

const QUICK_ROUNDS = 3;

export const USAGE = `Usage: deno task bench [NAME…] [options]

NAME is a workload (A to L, chat, responses, anthropic, gemini), a comparison (step, delta, …),
or pg for all those on PostgreSQL.

  --quick             Up to ${QUICK_ROUNDS} rounds, without the slowest peers, in about five minutes
  --subjects A,B      Only these subjects
  --rounds N          Fresh processes for each figure (default ${FULL.rounds})
  --scale X           Multiplies the size of each job, such as 0.1
  --json              Prints the comparisons with the peers as JSON, and nothing else
  --markdown          Adds the command, the versions and the hardware to the tables
  --profile SUBJECT   Takes a CPU profile of one subject in one workload
  --features [NAME…]  Runs the files in bench/features instead`;

export function readOptions(args: string[]): Options {
  const [flag, text] = [{ type: "boolean" }, { type: "string" }] as const;
  const flags = { quick: flag, json: flag, markdown: flag, features: flag, help: flag };
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      ...flags,
      subjects: text,
      rounds: text,
      scale: text,
      profile: text,
    },
  });
  const rounds = Number(values.rounds ?? (values.quick ? QUICK_ROUNDS : FULL.rounds));
  const scale = Number(values.scale ?? FULL.scale);
  if (!Number.isInteger(rounds) || rounds < 1) {
    throw new Error("--rounds takes a whole number from 1 up.");
  }
  if (!Number.isFinite(scale) || scale <= 0) {
    throw new Error("--scale takes a number above 0, such as 0.1.");
  }
  if (values.json && values.markdown) {
    throw new Error("Give --json or --markdown, not both.");
  }
  if (values.features && (values.profile || values.subjects)) {
    throw new Error("--profile and --subjects are for workloads, not for --features.");
  }
  return {
    ...values,
    names: positionals.flatMap(listIn),
    subjects: values.subjects ? listIn(values.subjects) : undefined,
    rounds,
    scale,
  };
}

/** Throws on the first name that is not among the known ones. */
export function requireKnown(kind: string, names: readonly string[], known: readonly string[]): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  throw new Error(`There is no ${kind} "${unknown}". Choose from: ${[...new Set(known)].join(", ")}.`);
}

function listIn(text: string): string[] {
  return text.split(",").map((name) => name.trim()).filter(Boolean);
}
