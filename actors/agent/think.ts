import type { MessageCommand } from "../../core/contracts/command.ts";
import { AgentExecutionError, LLMProviderError } from "../../core/data/errors.ts";
import type { ToolCall } from "../../core/data/message.ts";
import { failed, type State } from "../../core/data/state.ts";
import type { Abort, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { type Completed, completed, type Recorded, type Steering } from "../../core/journal/entries.ts";
import { isInside } from "../../core/journal/keys.ts";
import { nestsTooDeep, TOO_DEEP } from "../../core/team/arguments.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import { askForMarks } from "../../core/team/past_marks.ts";
import { isWorkflow } from "../../core/team/steps.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import { changedListings, type Listing } from "./calls/toolbox.ts";
import {
  afterReply,
  type AgentContext,
  type Cut,
  isOutOfIterations,
  type Reply,
  type Update,
  withSteering,
} from "./context.ts";
import { askInTurn, askModel, type ModelQuery, modelsOf } from "./model/model_call.ts";
import { outputInvalid, readOutput } from "./output.ts";
import { paragraphs, type PreparedAgent, preparedAgent } from "./prepare.ts";
import { afterCut, cutAfterRefusal, cutBeforeAsking, withSideEffects } from "./window/compaction.ts";

/** What has come since the last request, and belongs in the next. */
interface News {
  readonly messages?: readonly Steering[];
  readonly listings?: readonly Listing[];
}

/** A reply, or what must change before the model is asked. */
type Thought = Reply | Completed<Cut | News>;

export const think: EffectLogic<AgentContext, Update> = fromEffect<AgentContext, Thought, Update>(
  "think",
  (context, step) => {
    if (!context.stepTaken && !isOutOfIterations(context)) step.inherited.steps.take();
    const scope = step.next("model");
    const prepared = preparedAgent(step);
    return {
      scope,
      effect: {
        perform: (abort) => perform(context, scope, abort),
        hash: () => prepared.hash(context.state),
        marks: () => prepared.hostedMarks,
        steerable: isSteerable(scope),
      },
      conclude(outcome): Update {
        if (outcome.type === "model.completed") {
          const update = afterReply(context, outcome);
          if (update.changes.finished) prepared.releaseView();
          return update;
        }
        const { result } = outcome.data;
        return "keptFrom" in result
          ? afterCut(context, step, result)
          : afterNews(context, step, outcome, result);
      },
      recover: (error) =>
        error.code === "incomplete"
          ? { changes: { state: failed(stateAtStop(context, scope), error, scope) } }
          : undefined,
    };
  },
);

/** A callee has a conversation of its own, which a person's message is not for. */
export function isSteerable({ inherited, run }: Scope): boolean {
  return inherited.depth === 0 && !run.input.oneReply;
}

function afterNews(
  { state, replies }: AgentContext,
  step: Scope,
  entry: Recorded,
  news: News,
): Update {
  if (news.listings) preparedAgent(step).relist(news.listings);
  // The view was made ready for a request that is not sent, and may end in a turn of its own making.
  if (news.messages) preparedAgent(step).releaseView();
  const changes = { state: withSteering(state, entry, news.messages), stepTaken: true };
  return { next: "askAgain", changes: { ...changes, replies: news.messages ? 0 : replies } };
}

/** An agent that did not finish keeps what it said, and why it stopped. */
function stateAtStop(context: AgentContext, { run, key }: Scope): State {
  const reply = (run.journal.entries as Recorded[]).findLast((entry): entry is Recorded<Reply> =>
    entry.type === "model.completed" && entry.key === key
  );
  if (!reply) return context.state.with({ stopReason: "max_iterations" });
  return afterReply({ ...context, rules: { ...context.rules, outputKey: undefined } }, reply).changes.state!;
}

function messagesFor(scope: Scope): MessageCommand[] {
  const { inbox, dispatcher } = scope.run;
  if (!inbox.messages.length || !isSteerable(scope)) return [];
  return inbox.messagesFor(
    scope.step,
    (step) => [...dispatcher.open.keys()].some((key) => isInside(key, step)),
  );
}

async function perform(context: AgentContext, scope: Scope, abort: Abort): Promise<Thought | WaitEntry> {
  const { run, step } = scope;
  const prepared = preparedAgent(step);
  const sent = messagesFor(scope);
  if (sent.length) {
    const messages = run.inbox.takeMessages(step, sent);
    return { type: "effect.completed", data: { result: { messages }, commands: sent.map(({ id }) => id) } };
  }
  if (isOutOfIterations(context)) {
    const { name, maxIterations } = context.rules;
    throw incomplete(`"${name}" has used all ${maxIterations} of its iterations. Raise max_iterations`);
  }
  const listings = context.reply && !context.stepTaken && prepared.listings.length > 0 &&
    await changedListings(prepared.listings, step, abort);
  if (listings) return completed({ listings });

  // Only a server knows which of its tools are untrusted.
  if (run.input.unmarked) scope.mark(await askForMarks(run.team, context.state.messages, abort.signal));
  const models = modelsOf(prepared.agent, run);
  const cut = await cutBeforeAsking(context, prepared, models[0], scope);
  if (cut) return completed(cut);
  const query: ModelQuery = {
    scope,
    models,
    purpose: "reply",
    prompt: promptOf(context, prepared),
    inputTokens: prepared.offer(context.state).tokens + prepared.conversation(context.state).tokens,
    hasCalled: context.reply !== undefined,
    canShorten: () => Boolean(cutAfterRefusal(context, prepared)),
  };
  let reply: Reply;
  try {
    const asked = await askModel(query, abort);
    if (asked.type === "wait.opened") return asked;
    reply = asked;
    if (isEmpty(reply) && reply.data.stopReason === "end_turn") {
      reply = await askOnceMore(reply, query, abort);
    }
  } catch (error) {
    const cut = error instanceof LLMProviderError && error.overflow && cutAfterRefusal(context, prepared);
    if (cut) return completed(await withSideEffects(cut, context.state, scope));
    throw error;
  }
  reply = withCalls(reply, prepared.conversation(context.state).withUniqueIds(reply.data.toolCalls), scope);
  const answers = mustAnswer(context) || !reply.data.toolCalls.length || reply.data.stopReason === "refusal";
  if (answers) {
    reply = context.rules.structured
      ? await withOutput(reply, context, scope)
      : checkWhole(reply, context, scope);
  }
  const late = messagesFor(scope);
  if (!late.length) return reply;
  // An answer takes them with it, or another branch might, and leave this one to go on with nothing to read.
  const isAnswer = !reply.data.toolCalls.length;
  return withDetail(reply, {
    steered: true,
    ...isAnswer && { messages: run.inbox.takeMessages(step, late) },
  });
}

function incomplete(why: string): AgentExecutionError {
  return new AgentExecutionError(`${why}, and resume the run.`, { code: "incomplete" });
}

function mustAnswer({ rules, replies }: AgentContext): boolean {
  return rules.structured && replies + 1 >= rules.maxIterations;
}

function promptOf(context: AgentContext, prepared: PreparedAgent): ModelQuery["prompt"] {
  const { system, outputSchema } = prepared;
  const { tools } = prepared.offer(context.state);
  const { notices, messages } = prepared.conversation(context.state);
  const added = context.plan ? [...notices, `Follow this plan:\n${context.plan}`] : notices;
  return {
    system: added.length ? paragraphs(system, ...added) : system,
    messages: messages.slice(),
    tools,
    outputSchema,
    toolChoice: mustAnswer(context) && tools.length ? "none" : undefined,
  };
}

/** A model that ends its turn with nothing mostly answers when it is asked once more. */
async function askOnceMore(first: Reply, query: ModelQuery, abort: Abort): Promise<Reply> {
  const { model, usage, costUsd } = first.data;
  const error = { code: "provider_rejected", message: "The reply was empty." } as const;
  query.scope.note({ type: "model.retrying", data: { model, error, delayMs: 0 } });
  const second = await askInTurn(query, abort).catch(() => undefined);
  if (second) query.scope.note({ type: "effect.spent", data: { model, usage, costUsd } });
  return second ?? first;
}

function isEmpty({ data: { text, toolCalls } }: Reply): boolean {
  return !toolCalls.length && !text.trim();
}

/** An answer that is cut off fails, unless the agent allows that. Even then a workflow must not hand on nothing. */
function checkWhole(reply: Reply, { rules, reply: before }: AgentContext, scope: Scope): Reply {
  const { run, step } = scope;
  const { name, allowIncomplete } = rules;
  const isCutOff = reply.data.stopReason === "max_tokens";
  const around = step.outer?.visit?.definition;
  if (isCutOff && (!allowIncomplete || (isEmpty(reply) && !before && around && isWorkflow(around)))) {
    // The reply was paid for, but as it is not the outcome, a resume asks again.
    scope.note(reply);
    throw incomplete(
      isEmpty(reply)
        ? `"${name}" used up its max_tokens before it said anything. Raise that or lower reasoning_effort`
        : `The answer of "${name}" is cut off. Raise its max_tokens`,
    );
  }
  if (isCutOff) {
    run.team.warn(
      `The answer of "${name}" is ${isEmpty(reply) ? "empty" : "cut off"}, as it used up its max_tokens.`,
    );
  } else if (isEmpty(reply)) run.team.warn(`The answer of "${name}" is empty.`);
  return reply;
}

function withDetail({ type, data }: Reply, detail: Reply["data"]["detail"]): Reply {
  return { type, data: { ...data, detail: { ...data.detail, ...detail } } };
}

/** Calls run as they are recorded, so those whose arguments the journal is going to redact are marked. */
function withCalls({ type, data }: Reply, calls: readonly ToolCall[], { run }: Scope): Reply {
  const toolCalls = calls.map((call) =>
    nestsTooDeep(call.arguments) ? { ...call, arguments: {}, malformed: TOO_DEEP } : call
  );
  const redacted = toolCalls.filter((call) => run.secrets.redactJson(call.arguments) !== call.arguments);
  const reply = { type, data: { ...data, toolCalls } };
  return redacted.length ? withDetail(reply, { redacted: redacted.map(({ id }) => id) }) : reply;
}

async function withOutput(reply: Reply, { rules, corrections }: AgentContext, scope: Scope): Promise<Reply> {
  const { text, toolCalls, stopReason } = reply.data;
  const { output, invalid } = toolCalls.length
    ? { output: undefined, invalid: "No more tools can be called, and an answer is due." }
    : await readOutput(preparedAgent(scope.step).agent.outputSchema!, text);
  if (invalid === undefined) return withDetail(reply, { output });
  if (corrections < DEFAULTS.outputRetries && stopReason !== "refusal") return withDetail(reply, { invalid });
  // The reply was paid for, but as it is not the outcome, a resume asks again.
  scope.note(reply);
  const why = {
    refusal: "The model refused.",
    max_tokens: "It was cut off: raise max_tokens.",
    end_turn: invalid,
  };
  throw outputInvalid(rules.name, why[stopReason]);
}
