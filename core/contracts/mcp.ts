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
  /** How Troupe gets tokens for a remote server. `troupe mcp login` often needs none of it. */
  readonly oauth?: McpOAuthSettings;
  /** `modern` is revision 2026-07-28, and `legacy` any before it. Default: `auto`, which asks the server. */
  readonly protocol?: "auto" | "legacy" | "modern";
  /** Replaces the run's `toolTimeoutMs` for its tools. */
  readonly timeoutMs?: number;
  /** Where it cannot be reached, agents go on without its tools. Otherwise their runs fail with `tool_unavailable`. */
  readonly optional?: boolean;
}

/** Troupe's client at the authorization server of a remote MCP server. */
export interface McpOAuthSettings {
  /** Default: `troupe mcp login` registers a client. */
  readonly clientId?: string;
  /** That client's secret. */
  readonly clientSecret?: string;
  /** Default: `client_credentials` where there is a secret, and otherwise `authorization_code`, a login. */
  readonly grant?: "client_credentials" | "authorization_code";
  /** Scopes to ask for, with spaces between, besides those that the server's refusal names. */
  readonly scope?: string;
  /** The only authorization server that may get the client's id and secret. A `clientSecret` needs it. */
  readonly issuer?: string;
  /** The port in a login's redirect address, `http://127.0.0.1:PORT/callback`. Default: any free one. */
  readonly callbackPort?: number;
}
