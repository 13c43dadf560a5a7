// A message starts a run, answers one of its waits, or steers it.
import { type Message, Role, type SendMessageRequest } from "@a2a-js/sdk";
import {
  ContentTypeNotSupportedError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import { z } from "zod";
import type { AnswerInit, Json, Part, RunInfo, Wait } from "../../../mod.ts";
import { hasEnded } from "../../statuses.ts";
import { isForAPerson } from "../../waits.ts";
import { startAs } from "../access/caller.ts";
import { answerableBy, authorize, authorizeAnswer } from "../access/rules.ts";
import { giveAnswer } from "../answers.ts";
import { filePart } from "../files.ts";
import { validate } from "../input.ts";
import { commandOf } from "../receipts.ts";
import { digest, idsOfKey } from "../run_ids.ts";
import { AnyObject, Id } from "../schemas/common.ts";
import type { A2aCall } from "./card.ts";
import { contextOf, findRun } from "./tasks.ts";

const Ids = z.object({ messageId: Id, contextId: z.union([z.literal(""), Id]) });
const File = z.object({ mediaType: z.string(), data: z.string(), name: z.string() }).transform(filePart);
const Decision = z.strictObject({
  approved: z.boolean(),
  reason: z.string().optional(),
  arguments: AnyObject.optional(),
  value: z.json().optional(),
});

/** What a message holds. */
interface Said {
  readonly text: string;
  readonly data: Json | undefined;
  readonly files: readonly Part[];
}

/** Resolves to the run that has taken the message. One that is sent twice counts once. */
export async function deliver(
  call: A2aCall,
  { message, configuration }: SendMessageRequest,
): Promise<string> {
  if (message?.role !== Role.ROLE_USER) {
    throw new RequestMalformedError("There must be a message, with ROLE_USER.");
  }
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  const { messageId, contextId } = validate(Ids, message);
  const said = await read(message);
  const { caller, params: { name } } = call;
  const key = digest(["a2a", caller.userId, caller.labels.tenant, name, contextId, messageId, said]);
  if (!message.taskId) return await start(call, said, contextId, key);

  const run = await findRun(call, message.taskId);
  if (contextId && contextId !== contextOf(run)) {
    throw new RequestMalformedError("The task is in another context.");
  }
  const command = await commandOf(call, run.runId, { idempotencyKey: key });
  if (!command) await carryOn(call, run, said, message.metadata?.wait_id, key);
  return run.runId;
}

/** A context is a session. Data is for the model to read, and an object's keys are the run's variables too. */
async function start(
  { host, caller, params: { name } }: A2aCall,
  said: Said,
  contextId: string,
  key: string,
): Promise<string> {
  const owner = startAs(caller, host.troupe);
  const { id: runId } = idsOfKey(owner, key);
  const options = {
    ...owner,
    runId,
    session: contextId || digest(["context", runId]),
    attachments: said.files,
    variables: AnyObject.safeParse(said.data).data,
  };
  try {
    const added = await host.enqueue(async ({ queue }) => ({
      runId: await queue.submit(name, wordsOf(said), options),
    }));
    return added.runId;
  } catch (error) {
    const first = await host.troupe.store.get(runId);
    if (!first) throw error;
    return first.id;
  }
}

async function carryOn(
  call: A2aCall,
  run: RunInfo,
  said: Said,
  waitId: unknown,
  idempotencyKey: string,
): Promise<void> {
  const { host: { troupe }, caller } = call;
  const { runId } = run;
  if (hasEnded(run.status)) {
    throw new UnsupportedOperationError(
      `The task "${runId}" has ended. Send the message with its contextId alone.`,
    );
  }
  if (said.files.length) {
    throw new ContentTypeNotSupportedError("To send a file, give the contextId and no taskId.");
  }
  const open = run.waiting.filter(isForAPerson);
  const wait = waitId === undefined
    ? open.find(await answerableBy(call, run)) ?? open[0]
    : open.find(({ id }) => id === waitId);
  if (wait) {
    await authorizeAnswer(call, runId, { id: wait.id });
    const answer = { ...answerTo(wait, said), id: wait.id, by: caller.userId };
    if (answer.value !== undefined) await authorizeAnswer(call, runId, answer);
    return await giveAnswer(troupe, runId, answer, { idempotencyKey });
  }
  if (waitId !== undefined || !said.text) {
    throw new UnsupportedOperationError(`The task "${runId}" waits for no such answer.`);
  }
  await authorize("run:owner", call, { id: runId });
  await troupe.send(runId, wordsOf(said), { idempotencyKey });
}

/** Words never approve anything, as "no" would be a word too. */
function answerTo({ kind }: Wait, { text, data }: Said): AnswerInit {
  if (kind === "question") return { value: data ?? text };
  if (data === undefined) {
    throw new RequestMalformedError('Answer with the part {"data": {"approved": true}}, or false.');
  }
  return validate(Decision, data);
}

async function read({ parts }: Message): Promise<Said> {
  const texts: string[] = [];
  const values: Json[] = [];
  const files: Part[] = [];
  for (const { content, mediaType, filename: name } of parts) {
    if (content?.$case === "text") texts.push(content.value);
    else if (content?.$case === "data") values.push(content.value);
    else if (content?.$case !== "raw") {
      throw new ContentTypeNotSupportedError(
        "A file must come as raw bytes, as the server fetches no address.",
      );
    } else {
      const file = await File.safeParseAsync({ mediaType, data: content.value.toString("base64"), name });
      if (file.error) throw new ContentTypeNotSupportedError(file.error.issues[0].message);
      files.push(file.data);
    }
  }
  if (!parts.length) throw new RequestMalformedError("A message must have a part.");
  if (values.length > 1) throw new RequestMalformedError("A message may have only one part of data.");
  return { text: texts.join("\n\n"), data: values[0], files };
}

function wordsOf({ text, data }: Said): string {
  return [text, JSON.stringify(data)].filter(Boolean).join("\n\n");
}
