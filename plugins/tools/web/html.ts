import { convert, type SelectorDefinition } from "html-to-text";

/** Each tag costs the parser as much as the depth that it is at, and a page can nest all of them. */
const MOST_TAGS = 50_000;

const SELECTORS: SelectorDefinition[] = [
  ...["img", "svg", "script", "style", "noscript", "template"].map((
    selector,
  ) => ({ selector, format: "skip" })),
  ...[1, 2, 3, 4, 5, 6].map((level) => ({
    selector: `h${level}`,
    format: "markedHeading",
    options: { prefix: `${"#".repeat(level)} ` },
  })),
  // The library indents these at each level, which lets a small page grow a hundredfold.
  { selector: "blockquote", format: "block" },
  ...["ul", "ol"].map((selector) => ({ selector, format: "flatList" })),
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
      flatList(element, walk, builder): void {
        let number = Number.parseInt(element.attribs.start) || 1;
        builder.openBlock({ leadingLineBreaks: 1 });
        for (const child of element.children) {
          if (child.type === "text" && !child.data?.trim()) continue;
          builder.openBlock({ leadingLineBreaks: 1 });
          if (child.name === "li") {
            builder.addInline(element.name === "ol" ? `${number++}. ` : "- ");
          }
          walk([child], builder);
          builder.closeBlock({ trailingLineBreaks: 1 });
        }
        builder.closeBlock({ trailingLineBreaks: 1 });
      },
      markedHeading(element, walk, builder, { prefix = "" }): void {
        builder.openBlock({ leadingLineBreaks: 2 });
        builder.addInline(prefix);
        walk(element.children, builder);
        builder.closeBlock({ trailingLineBreaks: 2 });
      },
    },
  });
  // An item that starts with a paragraph leaves its mark alone on a line.
  return { text: text.replace(/^(-|\d+\.)\n\n/gm, "$1 ").trim(), cut: parts.length > MOST_TAGS };
}
