import { Composer, type CST, isAlias, isMap, isScalar, Lexer, type ParsedNode, Parser } from "yaml";
import type { Scalar, YAMLError, YAMLMap } from "yaml";
import { isRecord } from "../util/json.ts";
import { type Document, MOST_LEVELS, ParseError, type Path, positionsIn, TOO_DEEP } from "./document.ts";

const MOST_EXPANSIONS = 1000;
/** The parser holds some hundred bytes for each, so a dense file would fill the heap long before it is too large. */
const MOST_TOKENS = 500_000;
const TOO_MANY = "This has over 500,000 keys, values and marks, which is the most that a config may hold.";
const MOST_SYNTAX_ERRORS = 10;
const QUOTE_IT = "If this is text, put it in quotes.";
const MENDS: Partial<Record<YAMLError["code"], string>> = {
  BAD_SCALAR_START: QUOTE_IT,
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that holds ": " in quotes.',
  BAD_DQ_ESCAPE: "Double each backslash, or use single quotes.",
  TAB_AS_INDENT: "Indent with spaces.",
  TAG_RESOLVE_FAILED: QUOTE_IT,
  UNEXPECTED_TOKEN: QUOTE_IT,
};

/** A value, with the places of its members. */
interface Tree {
  readonly value: unknown;
  readonly offset: number;
  readonly spelling?: string;
  readonly members?: ReadonlyMap<string, Tree>;
}

/** The data in a YAML text. It throws an error that names the line where the text is not YAML. */
export function parseYaml(text: string): unknown {
  try {
    return parseYamlDocument(text).data;
  } catch (cause) {
    if (!(cause instanceof ParseError)) throw cause;
    const { line, column } = positionsIn(text)(cause.mistakes[0].offset);
    throw new SyntaxError(`Line ${line}, column ${column}: ${cause.message}`, { cause });
  }
}

/** Parses YAML, and so JSON too. */
export function parseYamlDocument(text: string): Document {
  const root = new TreeBuilder().build(compose(text));
  const nearest = (path: Path): Tree => {
    let tree = root;
    for (const key of path) {
      const member = tree.members?.get(String(key));
      if (!member) break;
      tree = member;
    }
    return tree;
  };
  return {
    data: root.value,
    offsetOf: (path) => nearest(path).offset,
    spellingOf: (path) => nearest(path).spelling,
  };
}

function compose(text: string): ParsedNode | null {
  // The library finds duplicate keys in quadratic time, so the tree builder does that instead.
  const composer = new Composer({ uniqueKeys: false, merge: false, schema: "core", resolveKnownTags: false });
  const documents = [...composer.compose(tokensOf(text), true, text.length)];
  const mistakes = documents.flatMap(({ errors, warnings }) => [
    ...errors,
    // `when: !has(vars.x)` is a tag to YAML, and would be read as nothing.
    ...warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED"),
  ]).slice(0, MOST_SYNTAX_ERRORS).map(({ code, message, pos }) => ({
    message: `${message}. ${MENDS[code] ?? ""}`.trim(),
    offset: pos[0],
  }));
  if (mistakes.length) throw new ParseError(...mistakes);
  const [first, second] = documents.filter(({ contents }) =>
    contents && !(isScalar(contents) && contents.value === null)
  );
  if (second) refuse('A second document starts here. Remove the "---".', second.range[0]);
  return first?.contents ?? null;
}

/** Stops at the first level too many, before the composer's recursion meets it. */
function* tokensOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (++count > MOST_TOKENS) refuse(TOO_MANY, parser.offset);
    yield* parser.next(lexeme);
    // Besides the collections, the stack holds the document and a scalar.
    if (parser.stack.length > MOST_LEVELS + 2) refuse(TOO_DEEP, parser.offset);
  }
  yield* parser.end();
}

function refuse(message: string, offset: number): never {
  throw new ParseError({ message, offset });
}

/** Resolves aliases and merge keys, and counts the expansions without making them. */
class TreeBuilder {
  readonly #anchors = new Map<string, { tree: Tree; expansions: number }>();
  #expansions = 0;

  build(node: ParsedNode | null): Tree {
    if (!node) return { value: null, offset: 0 };
    const [offset] = node.range;
    if (isAlias(node)) return this.#expand(node.source, offset);
    if (node.tag === "!") refuse(`YAML reads "!" as a tag. ${QUOTE_IT}`, offset);
    const before = this.#expansions;
    let tree: Tree;
    if (isScalar(node)) tree = { value: node.value, offset, spelling: node.source };
    else if (isMap(node)) tree = this.#map(node);
    else {
      const items = node.items.map((item) => this.build(item));
      tree = { value: items.map(({ value }) => value), offset, members: new Map(Object.entries(items)) };
    }
    if (node.anchor) this.#anchors.set(node.anchor, { tree, expansions: this.#expansions - before });
    return tree;
  }

  #expand(name: string, offset: number): Tree {
    const anchor = this.#anchors.get(name);
    if (!anchor) refuse(`No anchor &${name} ends before this alias. ${QUOTE_IT}`, offset);
    this.#expansions += 1 + anchor.expansions;
    if (this.#expansions > MOST_EXPANSIONS) {
      refuse(`Aliases expand over ${MOST_EXPANSIONS} times, which is the most that they may.`, offset);
    }
    return anchor.tree;
  }

  #map(node: YAMLMap.Parsed): Tree {
    const members = new Map<string, Tree>();
    const written = new Set<string>();
    for (const pair of node.items) {
      const { spelling: key, offset } = this.build(pair.key);
      if (key === undefined) refuse(`A key must be text. ${QUOTE_IT}`, offset);
      const member = this.build(pair.value);
      if (key === "<<" && (pair.key as Scalar).type === "PLAIN") {
        for (const merged of Array.isArray(member.value) ? member.members!.values() : [member]) {
          if (!isRecord(merged.value)) refuse('"<<" merges maps only.', offset);
          for (const [name, tree] of merged.members!) if (!members.has(name)) members.set(name, tree);
        }
        continue;
      }
      if (written.has(key)) refuse(`The key ${JSON.stringify(key)} is written twice. Keep one.`, offset);
      written.add(key);
      members.set(key, { ...member, offset });
    }
    const value = Object.fromEntries(Array.from(members, ([key, member]) => [key, member.value]));
    return { value, offset: node.range[0], members };
  }
}
