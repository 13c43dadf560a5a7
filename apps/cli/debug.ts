import { type Json, type ModelCall, type Plugin, type RunEvent, textOf, toWire } from "../../mod.ts";
import type { DebugCategory } from "./flags.ts";
import type { Terminal } from "./terminal/terminal.ts";
import { counted } from "./terminal/units.ts";

/** Writes what `--debug` asks for to standard error, with credentials hidden. */
export function debugPlugin(terminal: Terminal, categories: readonly DebugCategory[]): Plugin {
  function log(category: DebugCategory, describe: () => string): void {
    if (categories.includes(category)) {
      terminal.note(terminal.style.dim(terminal.safe(`[${category}] ${describe()}`)));
    }
  }

  return {
    name: "debug",
    middleware: {
      async model(call, next) {
        log("context", () => describeContext(call));
        log("requests", () => `${call.key} asks ${call.provider} ${asJson(call.request)}`);
        const reply = await next(call);
        log("requests", () => `${call.key} got ${asJson(reply)}`);
        return reply;
      },
    },
    onEvent(event): void {
      if (event.seq !== undefined) log("state", () => describeEvent(event));
      if (event.type === "context.compacted") log("context", () => `summary: ${event.summary ?? "none"}`);
    },
  };
}

function describeEvent(event: RunEvent): string {
  const line = `${event.seq} ${event.type} ${event.key}`.trimEnd();
  if (!("result" in event)) return line;
  return `${line} steps=${event.result.stepCount} variables=${JSON.stringify(event.result.variables)}`;
}

function describeContext({ path, request: { system = "", messages, tools = [] } }: ModelCall): string {
  const characters = messages.reduce((sum, { content }) => sum + textOf(content).length, system.length);
  const sizes = [counted(messages.length, "message"), counted(characters, "character")];
  return `${path.join("/")} sees ${sizes.join(", ")} and ${counted(tools.length, "tool")}`;
}

/** A file's bytes would drown the rest. */
function asJson(value: unknown): string {
  return JSON.stringify(
    toWire(value),
    (key, member: Json) =>
      key === "data" && typeof member === "string" && member.length > 200
        ? `(${member.length} characters)`
        : member,
  );
}
