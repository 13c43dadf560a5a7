import { convert, MeasureKind, type Unit } from "convert";
import { conversions } from "convert/conversions";
import { suggest } from "../../core/util/suggest.ts";

interface Spelling {
  readonly spelling: string;
  readonly unit: Unit;
  readonly kind: MeasureKind;
}

/** Everyday spellings that the library lacks, or reads as something rarer. */
const EVERYDAY: ReadonlyMap<string, string> = new Map(Object.entries({
  sec: "s",
  hr: "h",
  kilo: "kg",
  ton: "short ton",
  centigrade: "C",
  cc: "cm3",
  floz: "fl oz",
  "fluid ounce": "fl oz",
  ML: "ml",
  Ml: "ml",
  M: "m",
  S: "s",
  mb: "MB",
  gb: "GB",
  tb: "TB",
  kb: "kB",
}));

const spellings: readonly Spelling[] = [...conversions].flatMap(([kind, { units }]) =>
  units.flatMap(({ names, symbols }) =>
    [...names, ...symbols].map((spelling) => ({ spelling, unit: (names[0] ?? spelling) as Unit, kind }))
  )
);

/** Each unit settles what the other means: `c` is Celsius beside `f`, and a cup beside `ml`. */
export function convertUnits(value: number, from: string, to: string): string {
  const [sources, targets] = [readingsOf(from), readingsOf(to)];
  for (const source of sources) {
    const target = targets.find(({ kind }) => kind === source.kind);
    if (!target) continue;
    const result = Number(convert(value, source.unit as "m").to(target.unit as "m"));
    if (!Number.isFinite(result)) {
      throw new Error(`${value} ${from} is too large to give in ${to}.`);
    }
    // Temperatures are shifted as well as scaled, which leaves noise where the answer is 0.
    const clean = source.kind === MeasureKind.Temperature ? Number(result.toFixed(9)) : result;
    return `${value} ${from} = ${Number(clean.toPrecision(12))} ${to}`;
  }
  throw new Error(`Cannot convert ${from} (${kindOf(sources)}) to ${to} (${kindOf(targets)}).`);
}

/** What a unit may mean, likeliest first. Case counts only where it can, as with `mm` and `Mm`. */
function readingsOf(unit: string): Spelling[] {
  const written = unit.trim().normalize("NFKC").replace(/[\s_]+/g, " ").replace(
    /^(deg(rees?)? |° ?)(?=\w)/i,
    "",
  );
  const lower = written.toLowerCase();
  const singular = lower.length > 2 ? lower.replace(/s?\.?$/, "") : lower;
  const exact = (text?: string): Spelling[] => spellings.filter(({ spelling }) => spelling === text);
  const readings = [
    ...exact(EVERYDAY.get(written)),
    ...exact(written),
    ...exact(EVERYDAY.get(singular)),
    ...exact(lower),
    ...spellings.filter(({ spelling }) => spelling.toLowerCase() === lower),
    ...exact(singular),
    // Beside a volume, an ounce is a fluid one.
    ...["oz", "ounce"].includes(singular) ? exact("fl oz") : [],
  ];
  if (readings.length) return readings;
  const near = suggest(written.slice(0, 50), spellings.map(({ spelling }) => spelling));
  throw new Error(`Unknown unit "${unit}".${near}`);
}

function kindOf([{ kind }]: readonly Spelling[]): string {
  return Object.entries(MeasureKind).find(([, value]) => value === kind)![0]
    .toLowerCase();
}
