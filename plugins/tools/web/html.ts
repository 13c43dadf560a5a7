import { convert, type SelectorDefinition } from "html-to-text";

/** Each tag costs the parser as much as the depth that it is at, and a page can nest all of them. */
const MOST_TAGS = 50_000;

const SELECTORS: SelectorDefinition[] = [
  ...["img", "svg", "script", "style", "noscript", "template"].map((selector) => ({
    selector,
    format: "skip",
  })),
  ...[1, 2, 3, 4, 5, 6].map((level) => ({
    selector: `h${level}`,
    format: "markedHeading",
    options: { prefix: `${"#".repeat(level)} ` },
  })),
  { selector: "a", options: { hideLinkHrefIfSameAsText: true } },
  { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
  ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
];

/** A page's text, with its headings marked as in Markdown, and whether it had too many tags to read all. */
export function htmlToText(html: string): { text: string; cut: boolean } {
  const parts = html.split(/(?=<)/, MOST_TAGS + 1);
  const text = convert(parts.slice(0, MOST_TAGS).join(""), {
    wordwrap: false,
    limits: { maxDepth: 100 },
    selectors: SELECTORS,
    formatters: {
      markedHeading(element, walk, builder, { prefix = "" }): void {
        builder.openBlock({ leadingLineBreaks: 2 });
        builder.addInline(prefix);
        walk(element.children, builder);
        builder.closeBlock({ trailingLineBreaks: 2 });
      },
    },
  });
  return { text: text.trim(), cut: parts.length > MOST_TAGS };
}
