import type { SubmitOptions } from "../../mod.ts";
import { startAs } from "./access/caller.ts";
import type { Call } from "./route.ts";
import type { StartRequest } from "./schemas/requests.ts";

/** The options of the run that a request asks for, as far as its caller may have them. */
export function startOptionsOf({ host, caller, body }: Call<StartRequest, unknown, unknown>): SubmitOptions {
  return {
    variables: body.variables ?? undefined,
    attachments: body.attachments?.map((part) =>
      part.type === "text"
        ? part
        : { type: part.type, mediaType: part.media_type, data: part.data, name: part.name }
    ),
    session: body.session_id ?? undefined,
    ...startAs(caller, host.troupe, { user: body.user_id, labels: body.labels, maxSteps: body.max_steps }),
  };
}
