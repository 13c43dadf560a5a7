import process from "node:process";
import { createTroupe, type PluginSource, type Troupe } from "../../mod.ts";
import type { Command } from "./command.ts";
import { EXIT } from "./exit.ts";
import type { CommonFlags } from "./flags.ts";
import { ignoreInGit, type OpenOptions, troupeOptions } from "./open.ts";
import type { Terminal } from "./terminal/terminal.ts";

/** One use of the command: what it has opened, and whether it has been asked to stop. */
export class Invocation {
  readonly terminal: Terminal;
  exitCode: number = EXIT.ok;
  readonly #opened: Troupe[] = [];
  #interrupter: AbortController | undefined;
  #env = (name: string): string | undefined => process.env[name];

  constructor(terminal: Terminal) {
    this.terminal = terminal;
    terminal.onClosed = () => this.#interrupter ? this.#interrupter.abort() : process.exit(EXIT.ok);
  }

  async run(command: Command, args: readonly string[], flags: CommonFlags): Promise<void> {
    this.exitCode = await command.run({
      args,
      flags,
      terminal: this.terminal,
      open: (options) => this.#open(flags, options),
      env: (name) => this.#env(name),
      interruption: (takesCtrlC) => this.#interruption(takesCtrlC),
    });
  }

  async close(): Promise<void> {
    for (const troupe of this.#opened) {
      await troupe.close().catch((error) => this.terminal.warn(error.message));
    }
  }

  async #open(flags: CommonFlags, given: OpenOptions = {}): Promise<Troupe> {
    const { terminal } = this;
    const environment: PluginSource = async (host) => {
      this.#env = host.env;
      const level = host.env("LOG_LEVEL");
      if (!level) return { name: "logging" };
      const { logging } = await import("../../plugins/telemetry/mod.ts");
      const plugin = logging({ level, write: (line) => terminal.note(line.trimEnd()) });
      return typeof plugin === "function" ? plugin(host) : plugin;
    };
    const debugging = flags.debug ? [(await import("./debug.ts")).debugPlugin(terminal, flags.debug)] : [];
    const troupe = await createTroupe({
      onWarning: (message) => terminal.warn(message),
      ...troupeOptions(flags, given),
      plugins: [environment, ...debugging, ...given.plugins ?? []],
    });
    this.#opened.push(troupe);
    terminal.redact = troupe.redact;
    ignoreInGit(troupe);
    return troupe;
  }

  #interruption(takesCtrlC?: () => boolean): AbortSignal {
    if (this.#interrupter) return this.#interrupter.signal;
    const interrupter = this.#interrupter = new AbortController();
    const stop = (): void => interrupter.signal.aborted ? process.exit(EXIT.cancelled) : interrupter.abort();
    process.on("SIGINT", () => takesCtrlC?.() || stop()).on("SIGTERM", stop);
    // A window that is closed must not leave its run to time out.
    if (this.terminal.isInteractive) process.on("SIGHUP", () => interrupter.abort());
    return interrupter.signal;
  }
}
