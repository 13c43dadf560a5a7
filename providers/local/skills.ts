import type { ToolSpec } from "../../core/contracts/tool.ts";
import type { JsonObject } from "../../core/util/json.ts";
import type { ToolCall } from "../../core/data/message.ts";

/** A kind of question that a tool can answer. */
interface Skill {
  /** The tools that can, the best first. */
  readonly tools: readonly string[];
  /** Words by which to know an agent that has the skill. */
  readonly topic: string;
  /** The arguments for `tool`, where the question is of this kind. */
  read(question: string, tool: string): JsonObject | undefined;
}

/** The patterns read no further, which bounds their backtracking. */
const LONGEST_QUESTION = 2000;

const SPOKEN: readonly (readonly [RegExp, string])[] = [
  [/\b\d{4}-\d\d-\d\d\b|\b(?:utc|gmt) ?[+-][\d:.]+/g, ";"],
  [/(?<=\d),(?=\d{3}\b)/g, ""],
  [/(?:%| percent) of\b/g, " / 100 *"],
  [/\bsquare root of ([\d.]*\d)/g, "sqrt($1)"],
  [/\bplus\b/g, "+"],
  [/\bminus\b|−/g, "-"],
  [/\b(?:times|multiplied by)\b|×|(?<=[\d)] ?)x(?= ?[\d(])/g, "*"],
  [/\bdivided by\b|÷/g, "/"],
  [/\bto the power of\b/g, "^"],
  [/ squared\b/g, " ^ 2"],
];
const FUNCTION = /\b(?:sqrt|abs|round|floor|ceil|sin|cos|tan|log|log2|log10|ln|exp|min|max|pow)(?=\()/;
const FORMULA = new RegExp(
  String.raw`(?:${FUNCTION.source}|\bpi\b|(?<=\d)e(?=[+-]?\d)|, ?(?=[^()]*\))|[\d.()+*/^% -])+`,
  "g",
);
const OPERATION = /(?:[\d)]|pi) *(?:\*\*|[-+*/^%]) *[-\d.(a-z]/;
const UNIT = String.raw`(?:degrees? |°)?([a-z]+)`;
const CONVERSION = new RegExp(String.raw`(-?\d[\d,]*(?:\.\d+)?) ?${UNIT} (?:to|in|into|as) ${UNIT}`, "i");
const HOW_MANY = new RegExp(
  String.raw`how many ${UNIT} (?:are |is )?(?:there )?(?:in )?(-?[\d.]+) ?${UNIT}`,
  "i",
);

export const SKILLS: readonly Skill[] = [
  { tools: ["calculator", "calculate"], topic: "math arithmetic calculate numbers", read: arithmetic },
  { tools: ["convert_units"], topic: "convert units", read: conversion },
  { tools: ["get_time", "timestamp"], topic: "time date clock", read: time },
  { tools: ["word_count"], topic: "count words text", read: wordCount },
];

function arithmetic(question: string): JsonObject | undefined {
  const opening = question.slice(0, LONGEST_QUESTION).toLowerCase();
  const written = SPOKEN.reduce((text, [words, symbol]) => text.replace(words, symbol), opening);
  const [expression] = (written.match(FORMULA) ?? [])
    .map((formula) => formula.replace(/^(?:[ *%/^)]|\.(?!\d))+|[ .(+*/^%-]+$/g, ""))
    .map((formula) => formula.includes("(") ? formula : formula.split(")")[0])
    .filter((formula) => /\d/.test(formula) && (OPERATION.test(formula) || FUNCTION.test(formula)))
    .sort((a, b) => b.length - a.length);
  return expression ? { expression } : undefined;
}

function conversion(question: string): JsonObject | undefined {
  const opening = question.slice(0, LONGEST_QUESTION);
  const asked = HOW_MANY.exec(opening);
  const [value, from_unit, to_unit] = asked
    ? [asked[2], asked[3], asked[1]]
    : CONVERSION.exec(opening)?.slice(1) ?? [];
  return value ? { value: Number(value.replaceAll(",", "")), from_unit, to_unit } : undefined;
}

function time(question: string, tool: string): JsonObject | undefined {
  if (
    !/\b(what|current|the|today's) (time|date)\b|\bwhat day\b|\btime (is it|in|now)\b|\btimestamp\b/i.test(
      question,
    )
  ) {
    return undefined;
  }
  if (tool !== "get_time") return {};
  const [, sign, hours, minutes = 0] = /\b(?:utc|gmt) ?([+-])(\d+(?:\.\d+)?)(?::(\d\d))?/i.exec(question) ??
    [];
  if (sign) return { utc_offset: Number(`${sign}1`) * (Number(hours) + Number(minutes) / 60) };
  const words = question.toLowerCase().replace(/[^a-z]+/g, " ") + " ";
  const timezone = Intl.supportedValuesOf("timeZone").find((zone) => {
    const city = zone.split("/").at(-1)!.toLowerCase().replace(/[^a-z]+/g, " ");
    return question.includes(zone) || words.includes(` in ${city} `);
  });
  return timezone ? { timezone } : {};
}

function wordCount(question: string): JsonObject | undefined {
  const asked = /\b(?:how many words|count (?:the )?words|word count)(?: are)?(?: there)?(?: in| of| for)?/i
    .exec(question);
  if (!asked) return undefined;
  const rest = question.slice(asked.index + asked[0].length);
  const text = /^[^"“:]*["“]([^]+)["”]|^\s*'([^]+)'/.exec(rest)?.slice(1).find(Boolean) ??
    rest.replace(/^[^:]*:/, "");
  return { text: text.trim() || question.slice(0, asked.index).trim() };
}

const HAND_OFF = /^(handoff|transfer)_to_/;
const FILLER = /^(this|that|with|what|when|your|from|have|abou|agen|hand|tran|conv|ques|answ|plea|over)$/;

/** The hand-off whose name and description have most in common with the question, where any has. */
export function handOffFor(question: string, tools: readonly ToolSpec[]): Omit<ToolCall, "id"> | undefined {
  const topics = SKILLS.filter(({ read, tools }) => read(question, tools[0])).map(({ topic }) => topic);
  const asked = stems([question, ...topics].join(" "));
  const shared = (text: string): number => [...stems(text)].filter((stem) => asked.has(stem)).length;
  const [best] = tools.filter(({ name }) => HAND_OFF.test(name))
    .map(({ name, description }) => ({
      name,
      score: 3 * shared(name.replace(HAND_OFF, "")) + shared(description),
    }))
    .sort((a, b) => b.score - a.score);
  if (!best?.score) return undefined;
  return { name: best.name, arguments: best.name.startsWith("handoff") ? { query: question } : {} };
}

/** Four letters are enough for "billing" to meet "bill". */
function stems(text: string): Set<string> {
  const words = text.toLowerCase().match(/\p{L}{4,}/gu) ?? [];
  return new Set(words.map((word) => word.slice(0, 4)).filter((stem) => !FILLER.test(stem)));
}
