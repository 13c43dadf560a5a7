// Writes agents.schema.json. Run it after a change to core/config/schema/: deno task reference
import { writeFileSync } from "node:fs";
import { BUILTIN_PATTERNS } from "../actors/patterns/mod.ts";
import { editorSchema } from "../core/config/schema/editor.ts";

writeFileSync(
  new URL("../agents.schema.json", import.meta.url),
  `${JSON.stringify(editorSchema(BUILTIN_PATTERNS), null, 2)}\n`,
);
