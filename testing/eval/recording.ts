import { isDeepStrictEqual } from "node:util";
import { plainRequest, RequestLog } from "../../actors/agent/request_log.ts";
import type { ModelReply } from "../../core/contracts/provider.ts";
import { textOf } from "../../core/data/message.ts";
import type { Answer, Wait } from "../../core/data/result.ts";
import { UNDO_SUFFIX } from "../../core/engine/acts.ts";
import type { EntryData, Recorded } from "../../core/engine/entries.ts";
import { fingerprintOf } from "../../core/engine/outcome.ts";
import type { StandIn, TrialRequest, TrialWork } from "../../core/engine/trial.ts";
import type { Team } from "../../core/team/team.ts";
import { append } from "../../core/util/walk.ts";

type Reply = Recorded<EntryData<"model.completed">>;
type Result = Recorded<EntryData<"tool.completed" | "tool.failed">>;
type Resolved = Recorded<EntryData<"approval.resolved">>;

/** What a recorded run got from models, tools, steps and people. Each is given out once. */
export class Recording {
  readonly #team: Team;
  readonly #requests: RequestLog;
  /** By the hash of their request. */
  readonly #replies = new Map<string, Reply[]>();
  /** By their call's name and arguments. */
  readonly #results = new Map<string, Result[]>();
  /** By their place in the run. */
  readonly #outcomes = new Map<string, Recorded>();
  readonly #answers = new Map<string, Resolved[]>();

  constructor(team: Team, entries: readonly Recorded[]) {
    this.#team = team;
    this.#requests = new RequestLog(entries);
    const calls = new Map<string, string>();
    const waits = new Map<string, string>();
    for (const entry of entries) {
      const { type, data, key, hash } = entry;
      if (type === "model.completed" && hash) append(this.#replies, hash, entry);
      if (type === "tool.started") calls.set(key, fingerprintOf(data.tool, data.arguments));
      const isResult = type === "tool.completed" ||
        (type === "tool.failed" && data.error.code === "tool_failed");
      if (isResult && calls.has(key)) append(this.#results, calls.get(key)!, entry);
      if (type === "effect.completed" || type === "effect.failed" || type === "undo.completed") {
        this.#outcomes.set(placeOf(key), entry);
      }
      if (type === "approval.requested") waits.set(data.id, subjectOf(data, key));
      if (type === "approval.resolved") append(this.#answers, waits.get(data.id)!, entry);
    }
  }

  /** The reply that the same model gave to the same request. */
  reply({ key, model, request, effect }: TrialRequest): ModelReply | undefined {
    const isTheSame = ({ seq, data }: Reply): boolean => {
      if (data.model !== model) return false;
      const then = this.#requests.at(seq);
      if (!then) {
        this.#team.warn(
          "A recording holds no model settings, so a change to them alone does not make its replies live.",
        );
        return true;
      }
      return isDeepStrictEqual(
        then,
        JSON.parse(JSON.stringify(this.#team.secrets.redactJson(plainRequest(request)))),
      );
    };
    for (const hash of [effect?.hash?.() ?? "", ...effect?.formerHashes?.() ?? []]) {
      const { data } = take(this.#replies.get(hash), key, isTheSame) ?? {};
      if (data) return { ...data, native: data.detail?.native?.payload };
    }
  }

  /** It throws what the recorded work threw. */
  standIn({ kind, key, name, arguments: args }: TrialWork): StandIn | undefined {
    if (kind === "step") {
      const outcome = this.#outcomes.get(placeOf(key));
      if (outcome?.type === "effect.failed") throw new Error(outcome.data.error.message);
      return outcome && { outcome };
    }
    const result = take(this.#results.get(fingerprintOf(name, args)), key);
    if (result?.type === "tool.failed") throw new Error(result.data.error.message);
    if (!result) return undefined;
    const { content, detail: { value, rest, variables, patches } = {} } = result.data;
    const whole = rest ? textOf(content).slice(0, rest.offset) + rest.text : content;
    return { value: value?.result === undefined ? whole : value.result, variables, patches };
  }

  /** How the same wait ended. `expired` says that nothing came in time. */
  answer(wait: Wait, key: string): Answer & { readonly expired?: true } | undefined {
    const { data } = take(this.#answers.get(subjectOf(wait, key)), key) ?? {};
    if (!data) return undefined;
    const { approved, reason, arguments: args, value, expired } = data;
    return { approved, reason: reason ?? undefined, arguments: args, value, expired };
  }
}

/** An undo's key ends in a `seq`, which differs from run to run. */
function placeOf(key: string): string {
  return key.replace(UNDO_SUFFIX, ":undo");
}

/** An approval goes by its call. A question goes by its place, as a model words it differently each time. */
function subjectOf(
  { kind, tool, arguments: args }: Pick<Wait, "kind" | "tool" | "arguments">,
  key: string,
): string {
  return `${kind} ${kind === "approval" ? fingerprintOf(tool, args) : key}`;
}

/** Removes the entry that was at the same place, or else the first that fits. */
function take<Entry extends Recorded>(
  entries: Entry[] = [],
  key: string,
  fits: (entry: Entry) => boolean = () => true,
): Entry | undefined {
  const entry = entries.find((each) => each.key === key && fits(each)) ?? entries.find(fits);
  if (entry) entries.splice(entries.indexOf(entry), 1);
  return entry;
}
