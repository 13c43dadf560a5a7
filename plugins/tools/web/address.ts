/** What may stand between an address and the text around it. */
const BEFORE = /^$|[\s"'`<(\[=]/;
const AFTER = /^[.,;:!?*)\]]{0,3}(?:$|[\s"'`<>])/;

/**
 * Whether a text has an address whole, so that a model can have put nothing of its own into it. A part of a longer
 * one does not count, as where it ends could spell out a secret. People leave out the scheme, and a last slash.
 */
export function holdsAddress(text: string, address: string): boolean {
  const bare = address.replace(/^https:\/\//, "");
  return [address, bare].flatMap((each) => [each, each.replace(/\/$/, "")]).some((form) => {
    for (let at = form ? text.indexOf(form) : -1; at >= 0; at = text.indexOf(form, at + 1)) {
      if (BEFORE.test(text.charAt(at - 1)) && AFTER.test(text.slice(at + form.length))) return true;
    }
    return false;
  });
}
