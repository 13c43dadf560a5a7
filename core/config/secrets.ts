import type { TeamDefinition } from "./declared.ts";

const CREDENTIAL_NAME =
  /(?:key|token|secret|passw(?:or)?d|passphrase|credential|cookie|signature)s?(?![a-z])|authorization|(?<![a-z])(?:auth|pass|pwd|pat)(?![a-z])/i;
/** `KEY_FILE` and `TOKEN_URL` say where a credential is, and hiding them would mangle errors. */
const LOCATION_NAME = /[_-](?:file|path|dir|url|uri|env|name|type)$/i;
const URL_PASSWORD = /^\w[\w+.-]*:\/\/[^/:@]*:([^/]+)@/;
/** One word, short enough to be in a dictionary. */
const WORD = /^(?:[A-Z]?[a-z]{1,12}|[a-z]{13}|[A-Z]{1,13})$/;
/** Runs of consonants that random letters have, and words seldom do. */
const UNPRONOUNCEABLE =
  /^[^aeiouy]{4}|[^aeiouy]{5}|[jv][^aeiouy]|q[^ul]|[^aeiouy][jxz]|(?![cgpw]h|ck|m[bpq]|d[bmp]|pm|(.)\1)[^aeiouylnrst]{2}/i;
const STOCK_PASSWORD =
  /^(?:p[a@]ssw[o0]rd|admin|root|secret|test|qwerty|postgres|change[-_]?me|mysecretpassword|your[-_][a-z_-]+[-_]here)(?:1|123|1234)?!?$/i;

type Variable = readonly [name: string, value: string];

/**
 * The values that look like credentials, among the variables and the settings of hosts and servers. A word such
 * as `postgres` counts only where the team uses it, as hiding it mangles every text that has the word.
 */
export function findSecrets(
  variables: Iterable<Variable>,
  { providers, mcpServers }: TeamDefinition,
  usedVariables: Iterable<Variable> = [],
): string[] {
  const used = [...usedVariables];
  for (const { headers, baseUrl = "" } of Object.values(providers)) {
    used.push(...Object.entries(headers ?? {}), ["", baseUrl]);
  }
  for (const { headers, env, url = "" } of Object.values(mcpServers)) {
    used.push(...Object.entries(headers ?? {}), ...Object.entries(env ?? {}), ["", url]);
  }
  const secrets = [
    ...Array.from(variables, secretIn).filter((each) => !isOrdinary(each)),
    ...used.map(secretIn),
  ];
  return [...new Set(secrets)].filter(isWorthHiding);
}

/** The credentials in an address, and in the headers that are sent there. */
export function secretsSentTo({ url, headers }: { url: string; headers?: object }): string[] {
  const used: Variable[] = [...Object.entries(headers ?? {}), ["", url]];
  return used.filter(([, value]) => typeof value === "string").map(secretIn).filter(isWorthHiding);
}

/** `MAX_TOKENS=20000000` is a count, and a reference that was left as typed must stay readable in its warning. */
function isWorthHiding(secret: string): boolean {
  return !/^(?:\d{0,9}|\$\{.*\})$/.test(secret);
}

function secretIn([name, value]: Variable): string {
  return CREDENTIAL_NAME.test(name) && !LOCATION_NAME.test(name)
    ? value.replace(/^(?:Bearer|Basic|Token) +/i, "")
    : URL_PASSWORD.exec(value)?.[1] ?? "";
}

function isOrdinary(value: string): boolean {
  return STOCK_PASSWORD.test(value) || (WORD.test(value) && !UNPRONOUNCEABLE.test(value));
}
