import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { Safety, Tool } from "../../core/contracts/tool.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { runCode } from "../code/mod.ts";
import type { FileWriter } from "./files/write.ts";
import { settingsOf } from "./settings.ts";
import { holdsAddress } from "./web/address.ts";

// Every start loads this module, so it only describes the tools. Each loads its code when first called.

const READER: Safety = { readOnly: true, idempotent: true };

/** The tools that every team has. */
export function builtinTools(host: PluginHost): Plugin {
  return {
    name: "tools",
    tools: [...pureTools(), ...outsideTools(host)],
    defaultTools: [...writingTools(host), runCode(host)],
  };
}

function pureTools(): Tool[] {
  const calculator: Tool = {
    name: "calculator",
    description:
      "Evaluate arithmetic: + - * / // % ** ^ !, pi, e, and functions such as sqrt, round, log and sin.",
    parameters: takes({ expression: text("Such as (2 + 3) * sqrt(16)") }),
    run: async ({ expression }) => (await import("./calculator/calculate.ts")).calculate(expression),
  };
  const timestamp: Tool = {
    name: "timestamp",
    description: "Get the current date and time, in UTC unless given a time zone or an offset.",
    parameters: takes({}, {
      format: text("iso (the default), unix, or a strftime format such as %Y-%m-%d %H:%M"),
      timezone: text("An IANA name, such as Asia/Kolkata"),
      utc_offset: {
        type: "number",
        minimum: -12,
        maximum: 14,
        description: "Hours ahead of UTC, such as 5.5",
      },
    }),
    run: async (args) => (await import("./time.ts")).formatTime(new Date(), args),
  };
  const tools: Tool[] = [
    calculator,
    { ...calculator, name: "calculate" },
    timestamp,
    { ...timestamp, name: "get_time" },
    {
      name: "convert_units",
      description:
        "Convert between units of temperature, length, mass, volume, time, area, data, energy and more.",
      parameters: takes({
        value: { type: "number" },
        from_unit: text("Such as F or kg"),
        to_unit: text("Such as C or lb"),
      }),
      run: async (args) =>
        (await import("./units.ts")).convertUnits(args.value, args.from_unit, args.to_unit),
    },
    {
      name: "word_count",
      description: "Count the words, characters and lines of a text in any script.",
      parameters: takes({ text: text("The text") }),
      run: async (args) => (await import("./text.ts")).countText(args.text),
    },
    {
      name: "text_transform",
      description: "Change a text's case, reverse it, or strip the space around it.",
      parameters: takes({
        text: text("The text"),
        operation: { type: "string", enum: ["upper", "lower", "title", "reverse", "strip"] },
      }),
      run: async (args) => (await import("./text.ts")).transformText(args.text, args.operation),
    },
    {
      name: "json_formatter",
      description: "Check and indent JSON, without changing any value.",
      parameters: takes({ json: text("The JSON text") }, {
        indent: { type: "integer", minimum: 0, maximum: 8, description: "Default: 2. 0 gives one line" },
      }),
      run: async ({ json, indent }) => (await import("./json.ts")).formatJson(json, indent),
    },
    {
      name: "uuid_generator",
      description: "Make a UUID.",
      parameters: takes({}, {
        version: { type: "integer", description: "4 (random, the default) or 1 (from the time)" },
      }),
      run: async ({ version }) => (await import("./uuid.ts")).uuid(version),
    },
    {
      name: "echo",
      description: "Return a text as it is.",
      parameters: takes({ text: text("The text") }),
      run: (args) => args.text,
    },
  ];
  return tools.map((tool) => ({ ...tool, ...READER, private: false }));
}

function outsideTools(host: PluginHost): Tool[] {
  const weather = (name: "weather" | "get_weather"): Tool => ({
    name,
    description: "Get the current weather and the forecast for a place.",
    parameters: takes({ location: text("A city, a landmark or an airport code") }),
    ...READER,
    sends: true,
    timeoutMs: settingsOf(host, name).timeout_ms,
    run: async ({ location }, { signal }) =>
      (await import("./web/weather.ts")).weather(location, settingsOf(host, name).base_url, signal),
  });
  return [weather("weather"), weather("get_weather"), {
    name: "file_reader",
    description: "Read a text file in the working directory, or a range of its lines.",
    parameters: takes({ path: text("Relative to the working directory") }, {
      start_line: { type: "integer", minimum: 1, description: "The first line to read. Default: 1" },
      end_line: {
        type: "integer",
        minimum: 1,
        description: "The last line to read. Default: the file's last",
      },
    }),
    ...READER,
    run: async (args) =>
      (await import("./files/read.ts")).readFile(args, settingsOf(host, "file_reader"), host),
  }, {
    name: "list_files",
    description: "List a folder in the working directory. The names of folders end in a slash.",
    parameters: takes({}, { path: text("Default: the working directory") }),
    ...READER,
    run: async ({ path = "." }) =>
      (await import("./files/read.ts")).listFiles(path, settingsOf(host, "list_files"), host),
  }, {
    name: "grep",
    description: "Find the lines that match a pattern, in the text files of the working directory.",
    parameters: takes(
      { pattern: text("A JavaScript regular expression. Start it with (?i) to ignore case") },
      { path: text("A file or folder. Default: the working directory") },
    ),
    ...READER,
    run: async (args, { signal }) =>
      (await import("./files/grep.ts")).grep(args, settingsOf(host, "grep"), host, signal),
  }, {
    name: "run_command",
    description: "Run a program and get its output. There is no shell, so no pipes, globs or variables.",
    parameters: takes({ command: text("The program alone, such as git") }, {
      args: { type: "array", items: { type: "string" }, description: "Its arguments, one an item" },
    }),
    approval: ({ command, args = [] }) =>
      !isAllowed([command, ...args], settingsOf(host, "run_command").allow),
    timeoutMs: settingsOf(host, "run_command").timeout_ms,
    run: async (args, { signal }) =>
      (await import("./command.ts")).runCommand(args, settingsOf(host, "run_command"), host, signal),
  }, {
    name: "web_fetch",
    description: "Fetch a public web page as text.",
    parameters: takes({ url: text("An http or https address") }),
    ...READER,
    untrusted: true,
    private: false,
    sends: true,
    acceptsUntrusted: ({ url }, { input, results }) =>
      [input, ...results].some((text) => holdsAddress(text, url)),
    timeoutMs: settingsOf(host, "web_fetch").timeout_ms,
    run: async ({ url }, { signal }) =>
      (await import("./web/page.ts")).fetchPage(url, settingsOf(host, "web_fetch"), signal),
  }];
}

function writingTools(host: PluginHost): Tool[] {
  const path = text("Relative to the working directory");
  const specs = [{
    name: "write_file",
    description: "Create a text file in the working directory, or replace all of one.",
    parameters: takes({ path, content: text("The whole text") }),
  }, {
    name: "edit_file",
    description: "Replace one piece of a text file in the working directory.",
    parameters: takes({
      path,
      old_text: text("The exact text to replace, with enough around it to match only once"),
      new_text: text("What takes its place"),
    }),
  }] as const;
  return specs.map((spec): Tool => {
    const writer = async (): Promise<FileWriter> =>
      new (await import("./files/write.ts")).FileWriter(spec.name, host);
    return {
      ...spec,
      approval: settingsOf(host, spec.name).approval,
      preview: async (args) => (await writer()).preview(args),
      run: async (args, context) => (await writer()).write(args, context),
      undo: async (_args, { saved }) => (await writer()).undo(saved),
    };
  });
}

/** An entry allows a program (`ls`), or a program with its first arguments (`git status`). */
function isAllowed(words: readonly string[], allow: readonly string[]): boolean {
  return allow.some((entry) => entry.trim().split(/\s+/).every((word, index) => word === words[index]));
}

function takes(required: JsonObject, optional: JsonObject = {}): JsonObject {
  return { type: "object", properties: { ...required, ...optional }, required: Object.keys(required) };
}

function text(description: string): JsonObject {
  return { type: "string", description };
}
