import { listNumber } from "../../tools/web/list_number.ts";
import { attributeOf, childrenOf, find, valueAt } from "./xml.ts";

const LEVELS = 9;
const DEEPEST_STYLE = 20;
const LIST_TYPES: Readonly<Record<string, string>> = {
  lowerLetter: "a",
  upperLetter: "A",
  lowerRoman: "i",
  upperRoman: "I",
};

/** Counts a document's numbered paragraphs as Word does. The file holds only the rules, and no numbers. */
export class Numbering {
  readonly #lists: ReadonlyMap<unknown, Element>;
  readonly #definitions: ReadonlyMap<unknown, Element>;
  readonly #styles: ReadonlyMap<unknown, Element>;
  /** The last number at each level. Lists that share a definition count on from one another. */
  readonly #counts = new Map<Element, (number | undefined)[]>();
  /** The levels of lists that have had their own start. */
  readonly #restarted = new Set<Element>();

  /** Takes the roots of `numbering.xml` and `styles.xml`. */
  constructor(numbering: Element | undefined, styles: Element | undefined) {
    const byId = (root: Element | undefined, name: string): Map<unknown, Element> =>
      new Map(childrenOf(root, name).map((each) => [attributeOf(each, `${name}Id`), each]));
    this.#lists = byId(numbering, "num");
    this.#definitions = byId(numbering, "abstractNum");
    this.#styles = byId(styles, "style");
  }

  /** The label of the next paragraph, such as `2.1` or `(b)`. A bullet, and a plain paragraph, have none. */
  next(paragraph: Element): string | undefined {
    const list = this.#lists.get(this.#setting(paragraph, "numId"));
    const definition = this.#definitionOf(list);
    const depth = Number(this.#setting(paragraph, "ilvl") ?? 0);
    if (!definition || !(depth >= 0 && depth < LEVELS)) return undefined;
    const at = (parent: Element | undefined, name: string, level: number): Element | undefined =>
      childrenOf(parent, name).find((each) => attributeOf(each, "ilvl") === String(level));
    const levels = Array.from(
      { length: LEVELS },
      (_, level) => find(at(list, "lvlOverride", level), "lvl") ?? at(definition, "lvl", level),
    );

    const counts = this.#counts.get(definition) ?? [];
    this.#counts.set(definition, counts);
    for (const [level, rules] of levels.entries()) {
      const override = find(at(list, "lvlOverride", level), "startOverride");
      const start = Number(attributeOf(override, "val") ?? valueAt(rules, "start") ?? 0);
      if (level > depth) {
        if (depth < Number(valueAt(rules, "lvlRestart") ?? level)) counts[level] = undefined;
      } else if (
        counts[level] === undefined || (level === depth && override && !this.#restarted.has(override))
      ) {
        counts[level] = start;
        if (override) this.#restarted.add(override);
      } else if (level === depth) {
        counts[level]++;
      }
    }

    if (valueAt(levels[depth], "numFmt") === "bullet") return undefined;
    const allDigits = find(levels[depth], "isLgl") !== undefined;
    return valueAt(levels[depth], "lvlText")?.replace(
      /%([1-9])/g,
      (_mark, place) =>
        formatted(counts[place - 1] ?? 0, allDigits ? "decimal" : valueAt(levels[place - 1], "numFmt")),
    );
  }

  /** A paragraph's own setting, or else that of its style or of a style which that is based on. */
  #setting(paragraph: Element, name: "numId" | "ilvl"): string | undefined {
    let holder: Element | undefined = paragraph;
    for (let depth = 0; holder && depth < DEEPEST_STYLE; depth++) {
      const value = valueAt(holder, "pPr", "numPr", name);
      if (value !== undefined) return value;
      holder = this.#styles.get(valueAt(holder, "pPr", "pStyle") ?? valueAt(holder, "basedOn"));
    }
  }

  /** A definition may only point to a list style, whose own list has the levels. */
  #definitionOf(list: Element | undefined): Element | undefined {
    const own = this.#definitions.get(valueAt(list, "abstractNumId"));
    const style = this.#styles.get(valueAt(own, "numStyleLink"));
    const linked = this.#lists.get(valueAt(style, "pPr", "numPr", "numId"));
    return this.#definitions.get(valueAt(linked, "abstractNumId")) ?? own;
  }
}

function formatted(count: number, format = "decimal"): string {
  if (format === "none") return "";
  if (format === "decimalZero") return String(count).padStart(2, "0");
  const type = LIST_TYPES[format];
  // After z, Word goes on with aa and bb.
  if (/^a$/i.test(type) && count > 26 && count < 1000) {
    return listNumber((count - 1) % 26 + 1, type).repeat(Math.ceil(count / 26));
  }
  return listNumber(count, type);
}
