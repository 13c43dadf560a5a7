import type { ElicitRequestParams, ElicitResult } from "@modelcontextprotocol/client";
import type { Question } from "../../core/contracts/tool.ts";
import { validate } from "../../core/team/schema.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";

/** The parts of a form's field that decide how it is asked. */
interface Field {
  readonly type?: string;
  readonly title?: string;
  readonly description?: string;
  readonly default?: Json;
  readonly enum?: readonly string[];
  readonly oneOf?: readonly Option[];
  readonly anyOf?: readonly Option[];
  readonly items?: Field;
}

interface Option {
  readonly const: string;
  readonly title?: string;
}

const YES_OR_NO = ["yes", "no"];

/** A form of several fields is answered with JSON that fits its schema, and anything else with text. */
export function questionOf(request: ElicitRequestParams): Question {
  const { message } = request;
  if (request.mode === "url") {
    return {
      question: `${message}\nOpen ${request.url} and answer yes when you are done.`,
      choices: YES_OR_NO,
    };
  }
  const fields = fieldsOf(request);
  if (!fields.length) return { question: message, choices: YES_OR_NO };
  if (fields.length > 1) return { question: message, schema: request.requestedSchema as JsonObject };
  const [[, field]] = fields;
  const hint = field.description ?? field.title;
  const choices = field.type === "boolean"
    ? YES_OR_NO
    : optionsOf(field).map((each) => each.title ?? each.const);
  return { question: hint ? `${message}\n${hint}` : message, ...choices.length > 0 && { choices } };
}

/** A person's answer as the server takes it, or else what is wrong with it. */
export async function readAnswer(request: ElicitRequestParams, value: Json): Promise<ElicitResult | string> {
  const fields = fieldsOf(request);
  if (request.mode === "url" || !fields.length) {
    const agreed = typeof value === "string" ? fromText({ type: "boolean" }, value) : value;
    if (typeof agreed !== "boolean") return "Answer yes or no.";
    return agreed
      ? { action: "accept", ...request.mode !== "url" && { content: {} } }
      : { action: "decline" };
  }
  const given = isRecord(value) ? value : fields.length === 1 ? { [fields[0][0]]: value } : parse(value);
  if (!isRecord(given)) return `Give a JSON object with ${fields.map(([name]) => name).join(", ")}.`;
  const unknown = Object.keys(given).find((key) => !fields.some(([name]) => name === key));
  if (unknown !== undefined) return `There is no field "${unknown}".`;
  const content = Object.fromEntries(fields.flatMap(([name, field]) => {
    const each = given[name] ?? field.default;
    return each === undefined ? [] : [[name, typeof each === "string" ? fromText(field, each) : each]];
  }));
  const { problem } = await validate(request.requestedSchema as JsonObject, content);
  return problem ?? { action: "accept", content: content as ElicitResult["content"] };
}

function fieldsOf(request: ElicitRequestParams): [string, Field][] {
  return request.mode === "url" ? [] : Object.entries(request.requestedSchema.properties);
}

function optionsOf(field: Field): readonly Option[] {
  if (field.items) return optionsOf(field.items);
  return field.oneOf ?? field.anyOf ?? field.enum?.map((each) => ({ const: each })) ?? [];
}

/** Text that is no value of the field's type stays text, for the schema to refuse. */
function fromText(field: Field, text: string): Json {
  const word = text.trim().toLowerCase();
  switch (field.type) {
    case "boolean":
      if (/^(y|yes|true)$/.test(word)) return true;
      return /^(n|no|false)$/.test(word) ? false : text;
    case "number":
    case "integer":
      return /^[-+]?\d*\.?\d+$/.test(word) && Math.abs(Number(word)) <= Number.MAX_SAFE_INTEGER
        ? Number(word)
        : text;
    case "array":
      return text.split(",").filter((each) => each.trim()).map((each) => fromText(field.items ?? {}, each));
    default: {
      const options = optionsOf(field);
      const chosen = options.find((each) => (each.title ?? each.const) === text) ??
        options.find((each) => [each.const, each.title].some((name) => name?.toLowerCase() === word));
      return chosen?.const ?? text;
    }
  }
}

function parse(value: Json): unknown {
  try {
    return JSON.parse(String(value));
  } catch {
    return undefined;
  }
}
