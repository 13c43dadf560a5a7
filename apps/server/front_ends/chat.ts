import {
  type AnswerInit,
  type Content,
  type Message,
  type RunRecord,
  StoreError,
  type SubmitOptions,
  type Troupe,
  type Wait,
} from "../../../mod.ts";
import { type ChatOptions, firstRunOf, latestRun, turnsOf } from "../../ui/history.ts";
import type { Audience } from "../../view/mod.ts";
import { answererOf, isForAPerson } from "../../waits.ts";
import { audienceOf, isOf, startAs } from "../access/caller.ts";
import { authorize, authorizeAnswer } from "../access/rules.ts";
import { giveAnswer } from "../answers.ts";
import { HttpError } from "../errors.ts";
import { requireName } from "../names.ts";
import type { Visit } from "../route.ts";
import { chooseId, digest, type RunIds } from "../run_ids.ts";
import { digestOf } from "./body.ts";
import type { StartFields } from "./schemas.ts";

/** A user's message as its client posted it. */
export type Posted = { readonly id: string; readonly [field: string]: unknown };

type Start = Pick<SubmitOptions, "runId" | "replaces" | "messages" | "clientTools">;

/** A caller's session with an agent or a workflow, and what a front end can do in it. */
export class Chat {
  readonly troupe: Troupe;
  readonly id: string;
  readonly audience: Audience;
  /** Whose chat it is, and who is looking. */
  readonly reading: ChatOptions;
  readonly #visit: Visit;
  readonly #name: string;
  readonly #options: SubmitOptions;

  static async open(visit: Visit, name: string, id: string, fields: StartFields): Promise<Chat> {
    await requireName(visit, name, "agent", "workflow");
    return new Chat(visit, name, id, fields);
  }

  private constructor(visit: Visit, name: string, id: string, { user_id, labels, variables }: StartFields) {
    this.troupe = visit.host.troupe;
    this.id = id;
    this.audience = audienceOf(visit.caller);
    this.#visit = visit;
    this.#name = name;
    this.#options = {
      ...startAs(visit.caller, this.troupe, { user: user_id, labels }),
      session: id,
      variables: variables ?? undefined,
    };
    this.reading = { user: this.#options.user, labels: this.#options.labels, audience: this.audience };
  }

  latestRun(): Promise<RunRecord | undefined> {
    return latestRun(this.troupe, this.id, this.reading);
  }

  turns(): Promise<Message[]> {
    return turnsOf(this.troupe, this.id, this.reading);
  }

  /** A message's id and words name its run, so one that is posted twice acts once. So does the turn that it replaces. */
  idsOf(message: Posted, content: unknown, replaces?: string): RunIds {
    return {
      id: this.#wordsId(message) + digest(replaces).slice(0, 8),
      stored: digest([this.#options.user, this.id, this.#name, message.id, content]),
    };
  }

  runIdFor(message: Posted, content: unknown, replaces?: string): Promise<string> {
    return chooseId(this.troupe.store, this.#options, this.idsOf(message, content, replaces));
  }

  /** Finds the turn that a message began, whatever its words are now. A history gives it the id of its run. */
  turnOf<Turn extends { id: string }>(
    message: Posted,
    content: unknown,
    turns: readonly Turn[],
  ): Turn | undefined {
    const { id: posted, metadata } = message;
    const named = [
      posted.replace(/:user$/, ""),
      Object(metadata).run_id,
      this.idsOf(message, content).stored,
    ];
    const start = this.#messageId(message);
    return turns.findLast(({ id }) =>
      id.startsWith(start) || named.includes(id) || named.includes(firstRunOf(id))
    );
  }

  /** Whether a run was started by just these words. */
  hasWordsOf(message: Posted, runId: string): boolean {
    return runId.startsWith(this.#wordsId(message));
  }

  /** Starts a run in the background, or answers the question that one waits on. It resolves to that run's id. */
  async submit(content: Content, options: Start = {}): Promise<string> {
    try {
      const added = await this.#visit.host.enqueue(async ({ queue }) => ({
        runId: await queue.submit(this.#name, content, { ...this.#options, ...options }),
      }));
      return added.runId;
    } catch (error) {
      const first = options.runId === undefined ? undefined : await this.find(options.runId);
      if (first) return first.id;
      throw error instanceof StoreError && error.code === "conflict" ? await this.#busy() : error;
    }
  }

  /** A run of this chat, and no other's. */
  async find(runId: string): Promise<RunRecord | undefined> {
    const run = await this.troupe.store.get(runId);
    return run?.sessionId === this.id && isOf(this.#options, run) ? run : undefined;
  }

  /** Carries a failed run on from where it failed, so that no tool runs twice. */
  async retry({ id: runId, status }: RunRecord): Promise<void> {
    if (status !== "failed") return;
    await authorize("run:owner", this.#visit, { id: runId });
    await this.#visit.host.enqueue(({ queue }) => queue.resume(runId).then(() => ({ runId })));
  }

  /** Gives the answers whose waits are still open, and counts them. With any that is not the caller's, it gives none. */
  async answer(runId: string, answerTo: (wait: Wait) => AnswerInit | undefined): Promise<number> {
    const { waiting } = await this.troupe.runs.get(runId);
    const answers = waiting.filter(isForAPerson).flatMap((wait) => {
      const answer = answerTo(wait);
      return answer ? [{ ...answer, id: wait.id, by: this.#visit.caller.userId }] : [];
    });
    for (const answer of answers) await authorizeAnswer(this.#visit, runId, answer);
    for (const answer of answers) await giveAnswer(this.troupe, runId, answer);
    return answers.length;
  }

  missing(): HttpError {
    return new HttpError(404, "not_found", `There is no session "${this.id}" for this user.`);
  }

  #messageId({ id }: Posted): string {
    const { user, labels } = this.#options;
    return digest([user, this.id, this.#name, id, labels?.tenant]).slice(0, 24);
  }

  #wordsId(message: Posted): string {
    return this.#messageId(message) + digest(digestOf(message)).slice(0, 12);
  }

  async #busy(): Promise<HttpError> {
    const run = await this.latestRun();
    const why = run?.result?.waiting.some((wait) => answererOf(wait) === "approver")
      ? "is waiting for approval"
      : "is still being worked on";
    return new HttpError(409, "conflict", `Your last message ${why}. Please send this one again after that.`);
  }
}
