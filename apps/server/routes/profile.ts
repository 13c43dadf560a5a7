import { type Profile, toWire } from "../../../mod.ts";

/** A reply about an agent or a workflow. The keys of its input schema are the user's, and keep their spelling. */
export function withInputSchema<Fields extends Pick<Profile, "inputSchema">>(
  { inputSchema, ...rest }: Fields,
): Response {
  return Response.json({ ...toWire(rest) as object, input_schema: inputSchema });
}
