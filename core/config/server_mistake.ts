import type { McpServerSettings } from "../contracts/mcp.ts";

/** What is wrong with a server's settings, in a file or in code, if anything. */
export function serverMistake({ command, url, transport, oauth }: McpServerSettings): string | undefined {
  if (!command === !url) return 'Give this server either a "command" or a "url".';
  if (oauth?.clientSecret && !oauth.clientId) {
    return 'Add the "client_id" that goes with its "client_secret".';
  }
  if (oauth?.clientSecret && !oauth.issuer) {
    return 'Add "issuer" to its oauth: the address of the authorization server that gave you the secret, such as ' +
      "https://login.example. Without it, the MCP server would choose who gets the secret.";
  }
  if (oauth?.grant === "client_credentials" && !oauth.clientSecret) {
    return 'The grant client_credentials needs a "client_id" and a "client_secret".';
  }
  if (!transport || (transport === "stdio") === Boolean(command)) return undefined;
  const missing = command ? "url" : "command";
  return `A server on ${transport} needs a "${missing}". Add one, or remove the transport.`;
}
