/** How to reach an MCP server: by `command`, or by `url`. */
export interface McpServerSettings {
  /** The program of a stdio server. */
  readonly command?: string;
  /** Its arguments. */
  readonly args?: readonly string[];
  /** Its environment, on top of a minimal one. */
  readonly env?: Readonly<Record<string, string>>;
  /** Its working directory. Default: the config's folder. */
  readonly cwd?: string;
  /** The address of a remote server. */
  readonly url?: string;
  /** Default: Streamable HTTP, then SSE where the server refuses that. */
  readonly transport?: "stdio" | "http" | "sse";
  /** Sent with each request. */
  readonly headers?: Readonly<Record<string, string>>;
  /** Replaces the run's `toolTimeoutMs` for its tools. */
  readonly timeoutMs?: number;
}
