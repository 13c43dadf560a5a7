import { isDeepStrictEqual } from "node:util";
import { plainRequest, RequestLog } from "../../actors/agent/model/request_log.ts";
import type { ModelReply } from "../../core/contracts/provider.ts";
import { NotDoneError } from "../../core/data/errors.ts";
import type { Answer, Wait } from "../../core/data/result.ts";
import { fingerprintOf } from "../../core/engine/action.ts";
import type { StagedAction, StagedRequest, StandIn } from "../../core/engine/harness.ts";
import { changedParts } from "../../core/engine/replay.ts";
import type { CallResult, EntryData, Recorded } from "../../core/journal/entries.ts";
import { UNDO_SUFFIX } from "../../core/journal/keys.ts";
import { valueIn } from "../../core/journal/later.ts";
import type { Team } from "../../core/team/team.ts";
import { append } from "../../core/util/walk.ts";

type Reply = Recorded<EntryData<"model.completed">>;
type Ended = Recorded<EntryData<"action.completed" | "action.failed">>;
type Resolved = Recorded<EntryData<"wait.ended">>;

/** What a recorded run got from models, tools, steps and people. Each is given out once. */
export class Recording {
  readonly #team: Team;
  readonly #requests: RequestLog;
  readonly #replies: Reply[] = [];
  /** By their call's name and arguments. */
  readonly #results = new Map<string, Ended[]>();
  /** By their place in the run. */
  readonly #outcomes = new Map<string, Ended>();
  readonly #answers = new Map<string, Resolved[]>();

  constructor(team: Team, entries: readonly Recorded[]) {
    this.#team = team;
    this.#requests = new RequestLog(entries);
    const calls = new Map<string, string>();
    const waits = new Map<string, string>();
    for (const entry of entries) {
      const { type, data, key, hash } = entry;
      if (type === "model.completed" && hash) this.#replies.push(entry);
      if (type === "action.started" && data.kind === "tool") {
        calls.set(key, fingerprintOf(data.name, (data.asked ?? data).arguments));
      }
      if (type === "action.completed" || type === "action.failed") {
        if (calls.has(key)) append(this.#results, calls.get(key)!, entry);
        else this.#outcomes.set(placeOf(key), entry);
      }
      if (type === "wait.opened") waits.set(data.id, subjectOf(data, key));
      if (type === "wait.ended") append(this.#answers, waits.get(data.id)!, entry);
    }
  }

  /** The reply that the same model gave to the same request. */
  reply({ key, model, request, effect }: StagedRequest): ModelReply | undefined {
    const asked = effect?.hash?.() ?? "";
    const isTheSame = ({ seq, data, hash }: Reply): boolean => {
      if (data.model !== model || changedParts(hash!, asked).length) return false;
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
    const { data } = take(this.#replies, key, isTheSame) ?? {};
    return data && { ...data, native: data.detail?.native?.payload };
  }

  /** It throws what the recorded work threw. */
  standIn({ kind, key, name, arguments: args }: StagedAction): StandIn | undefined {
    const ended = kind === "tool"
      ? take(this.#results.get(fingerprintOf(name, args)), key)
      : this.#outcomes.get(placeOf(key));
    if (!ended) return undefined;
    // The recording has the retry too, and nobody is there to be asked about it.
    if (ended.type === "action.failed") throw new NotDoneError(ended.data.error.message);
    if (kind !== "tool") return { result: ended.data.result as object };
    const { content, value, rest, variables, patches } = ended.data.result as CallResult;
    return {
      value: value?.result === undefined && !rest ? content : valueIn({ content, value, rest }),
      result: { variables, patches },
    };
  }

  /** How the same wait ended. `expired` says that nothing came in time. */
  answer(wait: Wait, key: string): Answer & { readonly expired?: true } | undefined {
    const { data } = take(this.#answers.get(subjectOf(wait, key)), key) ?? {};
    if (!data) return undefined;
    const { approved, reason, arguments: args, value, expired, detail: { attachments, variables } = {} } =
      data;
    const answer = { approved, reason: reason ?? undefined, arguments: args, value, expired };
    return Object.assign(answer, attachments && { attachments }, variables && { variables });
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
