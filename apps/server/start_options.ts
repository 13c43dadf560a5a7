import type { SubmitOptions } from "../../mod.ts";
import { startAs } from "./access/caller.ts";
import type { Call } from "./route.ts";
import { chooseId, idsOfKey } from "./run_ids.ts";
import type { StartHeaders, StartRequest } from "./schemas/requests.ts";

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
    attachments: body.attachments?.map((part) =>
      part.type === "text"
        ? part
        : { type: part.type, mediaType: part.media_type, data: part.data, name: part.name }
    ),
    session: body.session_id ?? undefined,
  };
}
