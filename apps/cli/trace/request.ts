import type { Content, RecordedRequest } from "../../../mod.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { oneLine } from "../terminal/text.ts";

export function printRequest(
  terminal: Terminal,
  { system, messages, tools, settings }: RecordedRequest,
): void {
  function section(title: string, lines: readonly string[]): void {
    terminal.print(terminal.outStyle.bold(oneLine(title)));
    // Indented, so that no text can pass for a title.
    terminal.print(`${terminal.safe(lines.filter(Boolean).join("\n")).replace(/^/gm, "  ")}\n`);
  }

  section("system", [system]);
  for (const { role, content, toolCalls = [], toolName } of messages) {
    const calls = toolCalls.map((call) =>
      `→ ${call.name} ${call.malformed ?? JSON.stringify(call.arguments)}`
    );
    section(toolName ? `${role} ${toolName}` : role, [...linesOf(content), ...calls]);
  }
  const offered = tools.map(({ name, description, parameters }) =>
    `${name}: ${description}\n  ${JSON.stringify(parameters)}`
  );
  if (tools.length) section("tools", offered);
  if (Object.keys(settings).length) section("settings", [JSON.stringify(settings)]);
}

function linesOf(content: Content): string[] {
  if (typeof content === "string") return [content];
  return content.map((part) =>
    part.type === "text" ? part.text : `[${part.name ?? part.type}, ${part.mediaType}]`
  );
}
