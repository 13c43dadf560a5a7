import { VERSION } from "../../../mod.ts";
import type { Call } from "../route.ts";

export const A2A_VERSION = "1.0";

export type A2aCall = Call<unknown, unknown, unknown>;

/** The card of the agent or the workflow that a request names, as JSON. It holds no prompt and no tool. */
export function cardOf({ host, request, site, params: { name } }: A2aCall): object {
  const profile = host.troupe.list().find((each) => each.name === name)!;
  const description = profile.description || name;
  const url = `${originOf(request)}${site.basePath}/a2a/${encodeURIComponent(name)}`;
  return {
    name,
    description,
    version: VERSION,
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: A2A_VERSION }],
    capabilities: { streaming: true, pushNotifications: false },
    defaultInputModes: ["text/plain", "application/json", "application/pdf", "image/png", "image/jpeg"],
    defaultOutputModes: ["text/plain", "application/json"],
    skills: [{ id: name, name, description, tags: [profile.type] }],
    ...site.isLocked && {
      securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
      securityRequirements: [{ schemes: { bearer: { list: [] } } }],
    },
  };
}

/** The origin that the client asked for, which a proxy in front may have changed. Only that client is told it. */
function originOf({ url, headers }: Request): string {
  const { protocol, host, origin } = new URL(url);
  const forwarded = (part: string): string | undefined =>
    headers.get(`x-forwarded-${part}`)?.split(",")[0].trim();
  return URL.parse(`${forwarded("proto") ?? protocol.slice(0, -1)}://${forwarded("host") ?? host}`)?.origin ??
    origin;
}
