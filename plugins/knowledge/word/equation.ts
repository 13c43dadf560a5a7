import { childrenOf, find, valueAt } from "./xml.ts";

/** An equation on one line, as in `(a+b)/2` or `x^2`. Its characters alone would turn a half into 12. */
export function equationText(element: Element | undefined): string {
  if (!element) return "";
  const part = (name: string): string => equationText(find(element, name));
  const parts = (name?: string): string[] => childrenOf(element, name).map(equationText);
  const setting = (name: string): string | undefined => valueAt(element, `${element.localName}Pr`, name);
  const script = (mark: string, name: string): string =>
    part(name).replace(/.+/s, (text) => mark + grouped(text));
  switch (element.localName) {
    case "t":
      return element.textContent ?? "";
    case "del":
      return "";
    case "f":
      return ` ${grouped(part("num"))}${setting("type") === "noBar" ? " choose " : "/"}${
        grouped(part("den"))
      } `;
    case "sSub":
    case "sSup":
    case "sSubSup":
      return `${part("e")}${script("_", "sub")}${script("^", "sup")} `;
    case "sPre":
      return ` ${script("_", "sub")}${script("^", "sup")} ${part("e")}`;
    case "limLow":
    case "limUpp":
      return `${part("e")}${script(element.localName === "limLow" ? "_" : "^", "lim")} `;
    case "nary":
      return `${setting("chr") ?? "∫"}${script("_", "sub")}${script("^", "sup")} ${part("e")}`;
    case "rad": {
      const degree = part("deg");
      return degree ? `root(${degree}, ${part("e")})` : `√(${part("e")})`;
    }
    case "d":
      return (setting("begChr") ?? "(") + parts("e").join(setting("sepChr") ?? "|") +
        (setting("endChr") ?? ")");
    case "func":
      return `${part("fName")} ${grouped(part("e"))}`;
    case "acc":
      return grouped(part("e")) + (setting("chr") ?? "\u0302");
    case "bar":
      return `bar(${part("e")})`;
    case "m":
      return `[${parts("mr").join("; ")}]`;
    case "mr":
      return parts("e").join(", ");
    case "eqArr":
      return parts("e").join("; ");
    case "oMathPara":
      return parts("oMath").join("; ");
    default:
      return parts().join("");
  }
}

function grouped(text: string): string {
  const trimmed = text.trim();
  return /^([\d.]+|.|\([^()]*\))$/u.test(trimmed) ? trimmed : `(${trimmed})`;
}
