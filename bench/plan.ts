import { scaled } from "./harness/effort.ts";
import { type Contest, goalsOf, subjectsOf, type Workload } from "./harness/workload.ts";
import { type Options, requireKnown } from "./options.ts";
import { WORKLOADS } from "./workloads.ts";

/** The workloads and subjects that the options ask for. */
export function plan(options: Options): Contest[] {
  const { names, subjects } = options;
  requireKnown("workload", names, WORKLOADS.flatMap(namesOf));
  const workloads = WORKLOADS.filter((each) =>
    !names.length || namesOf(each).some((name) => names.includes(name))
  );
  requireKnown("subject", subjects ?? [], workloads.flatMap(subjectsOf));
  return workloads.map((workload) => ({
    workload,
    size: workload.size ? scaled(workload.size, options) : 1,
    entrants: subjectsOf(workload)
      .filter((subject) => takesPart(subject, workload, options))
      .map((subject) => ({ subject, samples: [] })),
  })).filter(({ entrants }) => entrants.length);
}

function namesOf(workload: Workload): string[] {
  const { name, family = name } = workload;
  return [name, family, ...goalsOf(workload).map(({ name }) => name)];
}

function takesPart(subject: string, workload: Workload, { subjects, quick, json }: Options): boolean {
  if (subjects) return subjects.includes(subject);
  if (quick && workload.slow?.includes(subject)) return false;
  const isShown = goalsOf(workload).some((goal) =>
    !(json && goal.extra) &&
    (goal.subject === subject || workload.peers.includes(subject))
  );
  return isShown || !(json || quick);
}
