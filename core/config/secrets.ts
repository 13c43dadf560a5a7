import type { TeamDefinition } from "./declared.ts";

const CREDENTIAL_NAME =
  /(?:key|token|secret|passw(?:or)?d|passphrase|credential|cookie|signature)s?(?![a-z])|authorization|(?<![a-z])(?:auth|pass|pwd|pat)(?![a-z])/i;
/** `KEY_FILE` and `TOKEN_URL` say where a credential is, and hiding them would mangle errors. */
const LOCATION_NAME = /[_-](?:file|path|dir|url|uri|env|name|type)$/i;
const URL_PASSWORD = /^\w[\w+.-]*:\/\/[^/:@]*:([^/]+)@/;

/** The values that look like credentials, among the variables and the settings of hosts and servers. */
export function findSecrets(
  variables: Iterable<readonly [string, string]>,
  { providers, mcpServers }: TeamDefinition,
): string[] {
  const named = [...variables];
  for (const { headers, baseUrl = "" } of Object.values(providers)) {
    named.push(...Object.entries(headers ?? {}), ["", baseUrl]);
  }
  for (const { headers, env, url = "" } of Object.values(mcpServers)) {
    named.push(...Object.entries(headers ?? {}), ...Object.entries(env ?? {}), ["", url]);
  }
  const secrets = named.map(([name, value]) =>
    CREDENTIAL_NAME.test(name) && !LOCATION_NAME.test(name)
      ? value.replace(/^(?:Bearer|Basic|Token) +/i, "")
      : URL_PASSWORD.exec(value)?.[1] ?? ""
  );
  // `MAX_TOKENS=20000000` is a count, and a reference that was left as typed must stay readable in its warning.
  return [...new Set(secrets)].filter((secret) => !/^(?:\d{0,9}|\$\{.*\})$/.test(secret));
}
