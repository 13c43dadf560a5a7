import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, Fragment, h, type VNode } from "preact";
import { useMemo } from "preact/hooks";

/** Parsing can take more than linear time, so longer text is shown as it is. */
const LONGEST_MARKDOWN = 30_000;

/** Builds elements from tokens, and never from HTML. Markup stays text, and an image is a link, so nothing loads. */
export function Markdown({ text }: { text: string }): VNode {
  const content = useMemo(() => formatted(text) ?? <p class="verbatim">{text}</p>, [text]);
  return <div class="markdown">{content}</div>;
}

function formatted(text: string): ComponentChildren {
  try {
    return text.length > LONGEST_MARKDOWN
      ? undefined
      : elementsOf(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // Nested too deeply.
    return undefined;
  }
}

function elementsOf(tokens: readonly Token[]): ComponentChildren {
  return (tokens as MarkedToken[]).map((token, index) => {
    switch (token.type) {
      case "space":
      case "def":
        return null;
      case "br":
      case "hr":
        return h(token.type, null);
      case "strong":
      case "em":
        // By Markdown's rules, 2*3*4 would lose its signs.
        if (/[A-Za-z0-9)]$/.test(tokens[index - 1]?.raw ?? "")) return token.raw;
        return h(token.type, null, elementsOf(token.tokens));
      case "del":
      case "blockquote":
        return h(token.type, null, elementsOf(token.tokens));
      case "paragraph":
        return <p>{elementsOf(token.tokens)}</p>;
      case "heading":
        return h(`h${Math.min(token.depth + 2, 6)}`, null, elementsOf(token.tokens));
      case "code":
        return <pre tabIndex={0}>{token.text}</pre>;
      case "codespan":
        return <code>{token.text}</code>;
      case "list": {
        const items = token.items.map((item, index) => <li key={index}>{elementsOf(item.tokens)}</li>);
        return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
      }
      case "table":
        return <MarkdownTable table={token} />;
      case "link":
      case "image":
        if (!/^(https?:\/\/|mailto:)/i.test(token.href)) return token.raw;
        return (
          <a href={token.href} title={token.href} target="_blank" rel="noopener noreferrer">
            {token.type === "link" ? elementsOf(token.tokens) : `Image: ${token.text || token.href}`}
          </a>
        );
      case "text":
        return token.tokens ? <Fragment>{elementsOf(token.tokens)}</Fragment> : decodeHTMLStrict(token.raw);
      case "escape":
        return token.text;
      case "html":
        return token.block ? <p class="verbatim">{token.raw.trimEnd()}</p> : token.raw;
      default:
        return token.raw;
    }
  });
}

function MarkdownTable({ table }: { table: Tokens.Table }): VNode {
  const row = (cells: Tokens.TableCell[]): VNode => (
    <tr>{cells.map(({ header, tokens }) => h(header ? "th" : "td", null, elementsOf(tokens)))}</tr>
  );
  return (
    <table>
      <thead>{row(table.header)}</thead>
      <tbody>{table.rows.map(row)}</tbody>
    </table>
  );
}
