import { Buffer } from "node:buffer";
import { z } from "zod";
import { messageOf } from "../errors.ts";
import { parseKeepingDigits } from "../json.ts";
import { HttpError } from "./errors.ts";
import { checkShape } from "./shape.ts";

export const MOST_BYTES = 10 * 1024 * 1024;
const MOST_ISSUES = 10;
const JSON_TYPE = /^application\/json\s*(;|$)/i;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A request's body. One with neither a body nor a type stands for an empty object. */
export async function readJson(request: Request): Promise<unknown> {
  const type = request.headers.get("content-type");
  if (type !== null && !JSON_TYPE.test(type)) throw notJsonType();
  const bytes = await readBytes(request);
  if (type === null) {
    if (bytes.length) throw notJsonType();
    return {};
  }
  return parseJson(bytes);
}

/** The same for a route that needs no body, where one that is empty or of another type is no mistake. */
export async function readOptionalJson(request: Request): Promise<unknown> {
  if (!isJson(request)) return {};
  const bytes = await readBytes(request);
  return bytes.length ? parseJson(bytes) : {};
}

export function isJson({ headers }: Request): boolean {
  return JSON_TYPE.test(headers.get("content-type") ?? "");
}

/** Checks a query. A field that takes a list gets all of its values, and any other its first. */
export function readQuery<T>(
  schema: z.ZodType<T> & z.ZodObject,
  query: Record<string, string[] | undefined>,
): T {
  const fields = Object.entries(query)
    .map(([key, values]) => [key, takesList(schema.shape[key]) ? values : values?.[0]]);
  return validate<T>(schema, Object.fromEntries(fields));
}

function takesList(field: unknown): boolean {
  if (field instanceof z.ZodOptional) return takesList(field.unwrap());
  return field instanceof z.ZodPipe ? takesList(field.in) : field instanceof z.ZodArray;
}

/** Checks a query or headers, and names each field at fault. */
export function validate<T>(schema: z.ZodType<T>, value: unknown): T {
  return checked(schema.safeParse(value));
}

/** The same for a body, whose files take time to decode. */
export async function validateBody<T>(schema: z.ZodType<T>, value: unknown): Promise<T> {
  return checked(await schema.safeParseAsync(value));
}

function checked<T>(parsed: z.ZodSafeParseResult<T>): T {
  if (parsed.success) return parsed.data;
  const errors = parsed.error.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys"
      ? issue.keys.map((key) => ({ path: [...issue.path, key.slice(0, 80)], message: "Unknown field" }))
      : [{ path: issue.path, message: issue.message }]
  ).slice(0, MOST_ISSUES);
  const detail = errors.map(({ path, message }) => `${path.join(".") || "body"}: ${message}.`).join(" ");
  throw new HttpError(422, "invalid_request", detail, { fields: { errors } });
}

async function readBytes(request: Request): Promise<Uint8Array> {
  const { headers } = request;
  const declared = headers.has("transfer-encoding") ? null : headers.get("content-length");
  if (Number(declared) > MOST_BYTES) throw tooLarge();
  const bytes = await (declared === null ? readUpToLimit(request) : request.arrayBuffer()).catch((error) => {
    throw cutOff(error);
  });
  if (bytes.byteLength > MOST_BYTES) throw tooLarge();
  return bytes instanceof Uint8Array ? bytes : new Uint8Array(bytes);
}

/** It stops without cancelling, which would drop the connection before the client has its refusal. */
async function readUpToLimit({ body }: Request): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body?.values({ preventCancel: true }) ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_BYTES) break;
  }
  return Buffer.concat(chunks);
}

export function parseJson(bytes: Uint8Array): unknown {
  checkShape(bytes);
  try {
    return parseKeepingDigits(utf8.decode(bytes));
  } catch (error) {
    throw new HttpError(400, "invalid_json", `The body is not JSON in UTF-8: ${messageOf(error)}`);
  }
}

function notJsonType(): HttpError {
  return new HttpError(415, "unsupported_media_type", 'Send the body with "Content-Type: application/json".');
}

export function cutOff(error: unknown): HttpError {
  return new HttpError(400, "invalid_json", `The body did not arrive whole: ${messageOf(error)}`);
}

export function tooLarge(): HttpError {
  return new HttpError(413, "too_large", "The message is over the limit of 10 MB.");
}
