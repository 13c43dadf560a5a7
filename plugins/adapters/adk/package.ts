import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { AdapterLoadError } from "../../../core/data/errors.ts";
import { importFailure } from "../../../core/util/import_failure.ts";
import type { JsonObject } from "../../../core/util/json.ts";

/** The part of ADK that is used here. Its own types cannot be imported, as it may not be installed. */
export interface Adk {
  readonly Gemini: new (options: object) => { getHttpOptions(): object };
  readonly FunctionTool: new (options: object) => { _getDeclaration(): object };
  readonly LlmAgent: new (options: object) => object;
  readonly Runner: new (options: object) => { runAsync(options: object): AsyncIterable<AdkEvent> };
  readonly InMemorySessionService: new () => {
    createSession(options: object): Promise<{ readonly id: string }>;
    appendEvent(options: object): Promise<unknown>;
  };
  createEvent(event: object): AdkEvent;
  setLogger(logger: null): void;
}

export interface AdkPart {
  readonly text?: string;
  readonly thought?: boolean;
  readonly inlineData?: { readonly mimeType: string; readonly data: string };
  readonly functionCall?: { readonly name: string; readonly args: JsonObject };
}

export interface AdkContent {
  readonly role: string;
  readonly parts?: readonly AdkPart[];
}

export interface AdkEvent {
  readonly content?: AdkContent;
  readonly partial?: boolean;
  readonly finishReason?: string;
  readonly errorCode?: string;
  readonly errorMessage?: string;
  readonly usageMetadata?: Readonly<Record<string, number | undefined>>;
}

/** In a variable, so that neither Deno nor a bundler takes it for a dependency. */
const PACKAGE = "@google/adk";

/** Loads ADK from the project in `dir`, or else from wherever Troupe's own imports resolve. */
export async function loadAdk(dir: string): Promise<Adk> {
  const entry = entryIn(dir);
  const adk: Adk = await import(/* webpackIgnore: true */ entry ?? PACKAGE).catch((cause) => {
    const message = entry
      ? `Cannot load ${PACKAGE} from ${entry}: ${importFailure(cause)}`
      : `The adapter "google-adk" needs the package ${PACKAGE}. Install it in ${dir}, ` +
        `with "npm install ${PACKAGE}" or "deno add npm:${PACKAGE}".`;
    throw new AdapterLoadError(message, { cause });
  });
  // It logs each request to standard output, where answers and protocols go.
  adk.setLogger(null);
  return adk;
}

function entryIn(dir: string): string | undefined {
  try {
    const require = createRequire(resolve(dir, "package.json"));
    const manifest = require.resolve(`${PACKAGE}/package.json`);
    const { module, main } = require(manifest);
    return pathToFileURL(join(dirname(manifest), module ?? main)).href;
  } catch {
    return undefined;
  }
}
