import { basename, dirname } from "node:path";
import { parseYaml } from "../../core/config/yaml.ts";
import { messageOf } from "../../core/data/errors.ts";
import { isRecord } from "../../core/util/json.ts";

/** Instructions that an agent loads when it needs them. */
export interface Skill {
  /** What `load_skill` takes. */
  readonly name: string;
  /** When to use it, on one line. */
  readonly description: string;
  /** Its Markdown file. */
  readonly path: string;
  /** All of its front matter, known or not. */
  readonly frontMatter: Readonly<Record<string, unknown>>;
  /** The instructions. */
  readonly body: string;
}

const LONGEST_NAME = 64;
const LONGEST_DESCRIPTION = 1_024;
const LONGEST_SUMMARY = 200;
const SKILL_NAME = /^[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u;

/** Whether only a person may start it, as with `/skill` in a chat. */
export function isForPeopleOnly({ frontMatter }: Skill): boolean {
  return /^(?:true|yes|on)$/i.test(String(frontMatter["disable-model-invocation"]));
}

export function isSkillFile(path: string): boolean {
  return basename(path).toLowerCase() === "skill.md";
}

/** A `SKILL.md` follows agentskills.io. Any other file is a playbook, which needs no front matter. */
export function parseSkill(path: string, text: string, warn: (message: string) => void): Skill {
  const { frontMatter, body } = splitFrontMatter(text.trimStart());
  const strict = isSkillFile(path);
  const name = frontMatter.name ??
    (strict ? basename(dirname(path)) : basename(path).replace(/\.md$/i, ""));
  if (typeof name !== "string" || !/^.{1,200}$/.test(name) || !name.trim()) {
    throw new Error("its name must be a short line of text");
  }
  const description = frontMatter.description ??
    (strict ? undefined : firstLine(body));
  if (typeof description !== "string" || !description.trim()) {
    throw new Error(body || strict ? "its front matter needs a description, as text" : "it is empty");
  }
  const oneLine = description.trim().replace(/\s+/g, " ").slice(0, LONGEST_DESCRIPTION).toWellFormed();
  if (strict && (name.length > LONGEST_NAME || !SKILL_NAME.test(name))) {
    const rule = `up to ${LONGEST_NAME} lower-case letters, digits and single hyphens`;
    warn(`The skill ${path} is loaded, but its name ${JSON.stringify(name)} should be ${rule}.`);
  }
  return { name, description: oneLine, path, frontMatter, body };
}

function splitFrontMatter(text: string): Pick<Skill, "frontMatter" | "body"> {
  if (!/^---[^\S\n]*\n/.test(text)) {
    return { frontMatter: {}, body: text.trim() };
  }
  const end = /\n---[^\S\n]*(\n|$)/.exec(text);
  if (!end) throw new Error("its front matter has no closing ---");
  let frontMatter;
  try {
    // With the opening line, so that an error's line number is the file's.
    frontMatter = parseYaml(mended(text.slice(0, end.index + 1))) ?? {};
  } catch (cause) {
    throw new Error(`its front matter is not YAML: ${messageOf(cause).replace(/\.$/, "")}`, { cause });
  }
  if (!isRecord(frontMatter)) {
    throw new Error("its front matter must be keys with values");
  }
  return { frontMatter, body: text.slice(end.index + end[0].length).trim() };
}

/** Mends what YAML refuses but skills often hold: spaces copied from a web page, and "Use when: …" unquoted. */
function mended(yaml: string): string {
  return yaml.replaceAll("\u00a0", " ").replace(
    /^description: +([^\s"'>|[{#].*)$(?!\n+[ \t])/m,
    (line, text: string) => /:(\s|$)/.test(text) ? `description: ${JSON.stringify(text)}` : line,
  );
}

function firstLine(body: string): string {
  return body.split("\n", 1)[0].replace(/^#+\s*/, "").slice(0, LONGEST_SUMMARY).toWellFormed();
}
