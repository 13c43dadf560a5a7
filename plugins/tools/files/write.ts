import { createHash } from "node:crypto";
import { relative, sep } from "node:path";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import type { ToolContext } from "../../../core/contracts/tool.ts";
import { NotDoneError } from "../../../core/data/errors.ts";
import { decode, encodingOf } from "../../../core/util/encoding.ts";
import type { Json } from "../../../core/util/json.ts";
import { type Settings, settingsOf } from "../settings.ts";
import { unifiedDiff } from "./diff.ts";
import { readIfPresent, remove, writeAtomically } from "./disk.ts";
import { changedLines, overwrite, plain, replaceOnce } from "./edit.ts";
import { encode } from "./encoding.ts";
import { isInside, workingDirectory } from "./fence.ts";
import { setupFilesOf } from "./setup_files.ts";
import { looksBinary, reasonOf } from "./text_file.ts";

/** `write_file` takes `content`, and `edit_file` the other two texts. */
type Edit = Readonly<Record<"path" | "content" | "old_text" | "new_text", string>>;

interface Change {
  readonly encoding: string;
  /** Missing where the file is new. */
  readonly before?: string;
  readonly after: string;
  readonly bytes: Uint8Array;
}

/** What an undo needs. The old lines are kept as text, and not as bytes, so that secrets in them are redacted. */
interface Saved {
  readonly file: string;
  readonly encoding: string;
  readonly oldLines: ReturnType<typeof changedLines>;
  /** Missing where the file was new. */
  readonly hashBefore?: string;
  readonly hashAfter: string;
  readonly madeFolder?: string;
}

// Changes take turns, or two edits of one file in the same reply would overwrite each other.
let queue: Promise<unknown> = Promise.resolve();

/** The work of `write_file` or `edit_file`. */
export class FileWriter {
  readonly #tool: string;
  readonly #host: PluginHost;
  readonly #settings: Settings["write_file"];

  constructor(tool: "write_file" | "edit_file", host: PluginHost) {
    this.#tool = tool;
    this.#host = host;
    this.#settings = settingsOf(host, tool);
  }

  /** The change as a unified diff. */
  preview(edit: Edit): Promise<string> {
    return this.#withFile("change", edit.path, async (file, name) => {
      const { before, after } = await this.#plan(file, edit);
      const oldName = before === undefined ? "/dev/null" : `a/${name}`;
      return unifiedDiff(oldName, `b/${name}`, plain(before ?? ""), plain(after));
    });
  }

  write(edit: Edit, context: ToolContext): Promise<string> {
    return this.#withFile("change", edit.path, async (file, name) => {
      const { encoding, before, after, bytes } = await this.#plan(file, edit);
      context.signal.throwIfAborted();
      const madeFolder = await writeAtomically(file, bytes);
      const saved: Saved = {
        file,
        encoding,
        oldLines: changedLines(before ?? "", after),
        ...before !== undefined && { hashBefore: hashOf(encode(before, encoding)) },
        hashAfter: hashOf(bytes),
        ...madeFolder && { madeFolder },
      };
      context.saveForUndo?.(saved);
      return `${before === undefined ? "Created" : "Changed"} ${name} (${bytes.length} bytes).`;
    });
  }

  undo(recorded: Json | undefined): Promise<string> {
    const saved = recorded as Saved | undefined;
    if (!saved?.file) {
      throw new NotDoneError("Cannot undo the change: the record does not hold the file's old text.");
    }
    return this.#withFile("restore", saved.file, async (file, name) => {
      const bytes = await readIfPresent(file, this.#settings.max_bytes);
      const hash = bytes && hashOf(bytes);
      // An undo is tried again after a crash.
      if (hash === saved.hashBefore) return `${name} is as it was.`;
      if (!bytes || hash !== saved.hashAfter) throw new Error("it has changed since");
      if (!saved.hashBefore) {
        await remove(file, saved.madeFolder);
        return `Removed ${name}.`;
      }
      const now = decode(bytes, saved.encoding);
      const { head, text, tail } = saved.oldLines;
      const old = encode(now.slice(0, head) + text + now.slice(now.length - tail), saved.encoding);
      if (hashOf(old) !== saved.hashBefore) {
        throw new Error("its old text held a secret, which was left out of the record");
      }
      await writeAtomically(file, old);
      return `Restored ${name}.`;
    });
  }

  async #plan(file: string, edit: Edit): Promise<Change> {
    const limit = this.#settings.max_bytes;
    const old = await readIfPresent(file, limit);
    const encoding = old ? await encodingOf(old) : "utf-8";
    const before = old && textOf(old, encoding);
    const after = this.#apply(edit, before);
    if (!after.isWellFormed()) throw new Error("the text would hold half of a character");
    const bytes = encode(after, encoding);
    if (bytes.length > limit) {
      throw new Error(`it would have ${bytes.length} bytes, and the limit is ${limit}`);
    }
    return { encoding, before, after, bytes };
  }

  #apply(edit: Edit, before: string | undefined): string {
    if (this.#tool === "write_file") return overwrite(before ?? "", edit.content);
    if (before === undefined) throw new Error("it does not exist");
    return replaceOnce(before, edit.old_text, edit.new_text);
  }

  /** Does some work, in its turn, on a file that may be written. */
  #withFile(
    verb: string,
    path: string,
    work: (file: string, name: string) => Promise<string>,
  ): Promise<string> {
    const done = queue.then(async () => {
      const fence = await workingDirectory(this.#settings, this.#host);
      const file = await fence.enter(path);
      const name = relative(fence.root, file).replaceAll(sep, "/");
      try {
        await this.#refuseSetup(file, name);
        if (/[\\/]$/.test(path)) throw new Error("that is the name of a folder");
        return await work(file, name);
      } catch (cause) {
        // The file changes in one rename, which is the last thing that can fail.
        throw new NotDoneError(`Cannot ${verb} "${name || path}": ${reasonOf(cause)}.`, { cause });
      }
    });
    queue = done.catch(() => {});
    return done;
  }

  async #refuseSetup(file: string, name: string): Promise<void> {
    const setup = await setupFilesOf(this.#host);
    if (setup.some((path) => isInside(path.toLowerCase(), file.toLowerCase()))) {
      throw new Error("it may be part of the team's own setup, which no agent can change");
    }
    // Hooks and settings in there make Git run programs.
    if (/(^|\/)\.git(\/|$)/i.test(name)) throw new Error("it belongs to Git");
  }
}

function textOf(bytes: Uint8Array, encoding: string): string {
  const text = decode(bytes, encoding);
  if (looksBinary(text)) throw new Error(`it is a binary file (${bytes.length} bytes)`);
  return text;
}

function hashOf(bytes: Uint8Array): string {
  return createHash("sha256").update(bytes).digest("hex");
}
