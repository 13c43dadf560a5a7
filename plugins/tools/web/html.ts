import { convert, type DomNode, type FormatOptions, type SelectorDefinition } from "html-to-text";
import { listNumber } from "./list_number.ts";

/** Each tag costs the parser as much as the depth that it is at, and a page can nest all of them. */
const MOST_TAGS = 50_000;
/** Every relative link repeats the address. */
const LONGEST_BASE = 1_000;

const SELECTORS: SelectorDefinition[] = [
  ...["img", "svg", "script", "style", "noscript", "template"].map((
    selector,
  ) => ({ selector, format: "skip" })),
  ...[1, 2, 3, 4, 5, 6].map((level) => ({
    selector: `h${level}`,
    format: "markedHeading",
    options: { level },
  })),
  // As plain text, these would turn 10² into 102, and a price that is struck out into one that holds.
  { selector: "sup", format: "superscript" },
  ...["s", "del", "strike"].map((selector) => ({
    selector,
    format: "inlineSurround",
    options: { prefix: "~~", suffix: "~~" },
  })),
  { selector: 'input[type="checkbox"]', format: "inlineString", options: { string: "[ ] " } },
  { selector: 'input[type="checkbox"][checked]', format: "inlineString", options: { string: "[x] " } },
  // The library indents these at each level, which lets a small page grow a hundredfold.
  { selector: "blockquote", format: "block" },
  ...["ul", "ol"].map((selector) => ({ selector, format: "flatList" })),
  { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
  ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
];

export interface HtmlOptions {
  /** Where the page came from, which its relative links start from. */
  readonly address?: URL;
  /** Stands before a heading, once for each level. Default: `#`. */
  readonly headingMark?: string;
}

/** A page's text, with its headings marked as in Markdown, and whether it had too many tags to read all. */
export function htmlToText(
  html: string,
  { address, headingMark = "#" }: HtmlOptions = {},
): { text: string; cut: boolean } {
  const parts = html.split(/(?=<)/, MOST_TAGS + 1);
  const base = address && baseOf(parts, address);
  const pathRewrite = (link: string, _metadata: unknown, { attribs }: DomNode): string =>
    base && !URL.canParse(attribs.href) && URL.parse(link, base)?.href || link;
  // The library looks a tag up in a plain object, where it would find the constructor.
  const text = convert(
    parts.slice(0, MOST_TAGS).join("").replace(/<(\/?)constructor(?=[\s/>])/gi, "<$1span"),
    {
      wordwrap: false,
      limits: { maxDepth: 100 },
      selectors: [...SELECTORS, {
        selector: "a",
        options: { hideLinkHrefIfSameAsText: true, pathRewrite } as FormatOptions,
      }],
      formatters: {
        flatList(element, walk, builder): void {
          const { start, reversed, type } = element.attribs;
          const step = reversed === undefined ? 1 : -1;
          let number = numberIn(start) ??
            (step > 0 ? 1 : element.children.filter(({ name }) => name === "li").length);
          builder.openBlock({ leadingLineBreaks: 1 });
          for (const child of element.children) {
            if (child.type === "text" && !child.data?.trim()) continue;
            builder.openBlock({ leadingLineBreaks: 1 });
            if (child.name === "li") {
              number = numberIn(child.attribs.value) ?? number;
              builder.addInline(element.name === "ol" ? `${listNumber(number, type)}. ` : "- ");
              number += step;
            }
            walk([child], builder);
            builder.closeBlock({ trailingLineBreaks: 1 });
          }
          builder.closeBlock({ trailingLineBreaks: 1 });
        },
        superscript(element, walk, builder): void {
          if (/^[-−+]?\d/.test(element.children[0]?.data ?? "")) builder.addInline("^");
          walk(element.children, builder);
        },
        markedHeading(element, walk, builder, { level }): void {
          builder.openBlock({ leadingLineBreaks: 2 });
          builder.addInline(`${headingMark.repeat(level)} `);
          walk(element.children, builder);
          builder.closeBlock({ trailingLineBreaks: 2 });
        },
      },
    },
  );
  // An item that starts with a paragraph leaves its mark alone on a line.
  return {
    text: text.replace(/^(-|(?:\d+|[a-z]|[ivx]+)\.)\n\n/gim, "$1 ").trim(),
    cut: parts.length > MOST_TAGS,
  };
}

function baseOf(tags: readonly string[], address: URL): string | undefined {
  const tag = tags.find((each) => /^<base\s/i.test(each)) ?? "";
  const [, written = ""] = /^[^>]*?\shref\s*=\s*["']?([^"'\s>]+)/i.exec(tag) ?? [];
  const { href } = URL.parse(written, address.href) ?? address;
  return href.length > LONGEST_BASE ? undefined : href;
}

function numberIn(attribute: string | undefined): number | undefined {
  const number = Number.parseInt(attribute ?? "");
  return Number.isNaN(number) ? undefined : number;
}
