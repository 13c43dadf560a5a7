import type { Buffer } from "node:buffer";
import type { Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import {
  type JSONRPCMessage,
  ReadBuffer,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { type Launch, ProcessGroup } from "./process_group.ts";

const LONGEST_MESSAGE_MB = 32;
const LAST_WORDS = 1_000;

/** MCP over a program's standard streams. Unlike the SDK's, it also ends whatever the program has started. */
export class ProcessTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #launch: Launch;
  readonly #unread = new ReadBuffer({ maxBufferSize: LONGEST_MESSAGE_MB * 2 ** 20 });
  #group: ProcessGroup | undefined;
  #stderr = "";
  #end: string | undefined;

  constructor(launch: Launch) {
    this.#launch = launch;
  }

  /** By this and `stderr` the SDK knows a stdio transport, where silence means a legacy server. */
  get pid(): number | undefined {
    return this.#group?.child.pid;
  }

  get stderr(): Readable | null | undefined {
    return this.#group?.child.stderr;
  }

  /** How the program ended, with the last that it wrote to standard error. */
  get obituary(): string | undefined {
    const said = stripVTControlCharacters(this.#stderr).replace(/[\s\p{Cc}]+/gu, " ").trim();
    return this.#end && (said ? `${this.#end} It said: ${said}` : this.#end);
  }

  async start(): Promise<void> {
    const { child, started, ended } = this.#group = new ProcessGroup(this.#launch);
    child.stdout?.on("data", (chunk: Buffer) => this.#read(chunk));
    child.stderr?.on("data", (chunk: Buffer) => this.#stderr = (this.#stderr + chunk).slice(-LAST_WORDS));
    await started;
    ended.then((how) => {
      this.#end ??= how;
      this.onclose?.();
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    // A write can only fail where the program has ended, and `onclose` reports that.
    this.#group?.child.stdin?.write(serializeMessage(message));
    return Promise.resolve();
  }

  async close(): Promise<void> {
    await this.#group?.stop();
  }

  #read(chunk: Buffer): void {
    try {
      this.#unread.append(chunk);
    } catch {
      this.#end ??= `it sent a message of over ${LONGEST_MESSAGE_MB} MB.`;
      return void this.close();
    }
    while (true) {
      try {
        const message = this.#unread.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers print banners and logs among their messages.
      }
    }
  }
}
