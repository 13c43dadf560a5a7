import { createHash } from "node:crypto";
import type { AnswerInit, Content, RunRecord, SubmitOptions, Troupe } from "../../../mod.ts";
import { latestRun } from "../../ui/history.ts";
import { type Caller, startAs } from "../access/caller.ts";
import { authorizeAnswer } from "../access/rules.ts";
import { HttpError } from "../errors.ts";
import { requireName } from "../names.ts";
import type { TeamHost } from "../team_host.ts";
import type { StartFields } from "./schemas.ts";

/** A caller's session with an agent or a workflow, and what a front end can do in it. */
export class Chat {
  readonly troupe: Troupe;
  readonly id: string;
  readonly user: string | undefined;
  readonly #host: TeamHost;
  readonly #caller: Caller;
  readonly #name: string;
  readonly #options: SubmitOptions;

  constructor(
    host: TeamHost,
    caller: Caller,
    name: string,
    id: string,
    { user_id, labels, variables }: StartFields,
  ) {
    requireName(host.troupe, name, "agent", "workflow");
    this.troupe = host.troupe;
    this.id = id;
    this.#host = host;
    this.#caller = caller;
    this.#name = name;
    this.#options = {
      ...startAs(caller, host.troupe, { user: user_id, labels }),
      session: id,
      variables: variables ?? undefined,
    };
    this.user = this.#options.user;
  }

  latestRun(): Promise<RunRecord | undefined> {
    return latestRun(this.troupe, this.id, this.#options);
  }

  /** The store takes an id once, so a message that is posted twice gives one run. */
  runIdFor(messageId: string, content: unknown): string {
    const message = JSON.stringify([this.user, this.id, this.#name, messageId, content]);
    return createHash("sha256").update(message).digest("hex").slice(0, 32);
  }

  /** Starts a run in the background, or answers the question that one waits on. It resolves to that run's id. */
  async submit(content: Content, runId?: string): Promise<string> {
    try {
      const added = await this.#host.enqueue(async ({ queue }) => ({
        runId: await queue.submit(this.#name, content, { ...this.#options, runId }),
      }));
      return added.runId;
    } catch (error) {
      if (runId !== undefined && await this.find(runId)) return runId;
      throw error;
    }
  }

  /** A run of this chat, and no other's. */
  async find(runId: string): Promise<RunRecord | undefined> {
    const run = await this.troupe.store.get(runId);
    return run?.sessionId === this.id && run.userId === (this.user ?? null) ? run : undefined;
  }

  /** Carries a failed run on from where it failed, so that no tool runs twice. */
  async retry({ id: runId, status }: RunRecord): Promise<void> {
    if (status === "failed") {
      await this.#host.enqueue(({ queue }) => queue.resume(runId).then(() => ({ runId })));
    }
  }

  /** Gives the answers whose waits are still open, and counts them. With any that is not the caller's, it gives none. */
  async answer(runId: string, answers: ReadonlyMap<string, AnswerInit>): Promise<number> {
    const { waiting } = await this.troupe.runs.get(runId);
    const open = waiting.filter(({ id, kind }) => answers.has(id) && kind !== "signal" && kind !== "timer");
    for (const { id } of open) await authorizeAnswer(this.#caller, this.troupe, runId, id);
    for (const { id } of open) {
      await this.troupe.queue.answer(runId, { ...answers.get(id), id, by: this.#caller.userId });
    }
    return open.length;
  }

  missing(): HttpError {
    return new HttpError(404, "not_found", `There is no session "${this.id}" for this user.`);
  }
}
