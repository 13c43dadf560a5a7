export type Env = (name: string) => string | undefined;

/** `${NAME}`, `${env:NAME}`, `${input:name}` or `${NAME:-default}`. A default may hold one more reference. */
const REFERENCE = /\$(\$?)\{(?:env:|input:)?([A-Za-z_][\w-]*)(?::-((?:[^{}]|\{[^{}]*\})*))?\}/g;

/**
 * Fills in the references in `text`, and never reads what it inserts. One that is not set stays as typed, so
 * that whatever later fails on it shows its name. `$${NAME}` is the text `${NAME}`.
 */
export function expand(text: string, env: Env, onMissing: (name: string) => void): string {
  return text.replace(REFERENCE, (whole: string, escape: string, name: string, fallback?: string) => {
    if (escape) return whole.slice(1);
    const value = env(name);
    if (fallback !== undefined) return value || expand(fallback, env, onMissing);
    if (value === undefined) onMissing(name);
    return value ?? whole;
  });
}
