import { Buffer } from "node:buffer";
import { type Part, readAttachment, type SubmitOptions } from "../../mod.ts";
import { startAs } from "./access/caller.ts";
import { HttpError } from "./errors.ts";
import type { Call } from "./route.ts";
import { chooseId, idsOfKey } from "./run_ids.ts";
import type { Attachment, StartHeaders, StartRequest } from "./schemas/requests.ts";

export type Start = Call<StartRequest, unknown, StartHeaders>;

/** The options of the run that a request asks for, as far as its caller may have them. */
export async function startOptionsOf({ host, caller, body, headers }: Start): Promise<SubmitOptions> {
  const { user_id: user, labels, max_steps: maxSteps } = body;
  const owner = startAs(caller, host.troupe, { user, labels, maxSteps });
  const key = headers["idempotency-key"];
  return {
    ...owner,
    runId: key === undefined ? undefined : await chooseId(host.troupe.store, owner, idsOfKey(owner, key)),
    variables: body.variables ?? undefined,
    attachments: body.attachments ? await Promise.all(body.attachments.map(partOf)) : undefined,
    session: body.session_id ?? undefined,
  };
}

async function partOf(given: Attachment): Promise<Part> {
  if (given.type === "text") return given;
  const { type, data, name } = given;
  if (type !== "file") return { type, mediaType: given.media_type, data, name };
  return await readAttachment(new File([Buffer.from(data, "base64")], name)).catch((error) => {
    throw new HttpError(422, "invalid_request", error.message);
  });
}
