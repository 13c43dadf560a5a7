import type { GoogleAuth } from "google-auth-library";
import type { Endpoint, GcpAccount } from "../endpoint.ts";
import type { Send } from "../wire/protocol.ts";
import { bearer, fixedSender } from "../wire/send.ts";

const SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const VERSION_AT_END = /\/v\d+((alpha|beta)\d*)?$/;

/**
 * Google's SDK has no public way to send a ready body. Its `generateContentStream` converts the whole history on
 * every call, and takes a cut stream for a whole one.
 */
export function geminiSender(endpoint: Endpoint, method: string): Send {
  const { apiKey, getToken, gcp } = endpoint;
  const key = apiKey && (gcp ? bearer(apiKey) : { "x-goog-api-key": apiKey });
  const url = `${rootOf(endpoint)}/${resourceOf(endpoint)}:${method}`;
  if (!gcp || apiKey || getToken) return fixedSender(endpoint, url, { ...key });

  // Application Default Credentials, which refresh their own token.
  let auth: Promise<GoogleAuth> | undefined;
  return async (body, signal) => {
    auth ??= import("google-auth-library").then(({ GoogleAuth }) => new GoogleAuth({ scopes: SCOPE }));
    const signed = Object.fromEntries(await (await auth).getRequestHeaders(url));
    return await fixedSender(endpoint, url, signed)(body, signal);
  };
}

function rootOf({ baseUrl, gcp }: Endpoint): string {
  const host = baseUrl?.replace(/\/+$/, "") ?? vertexHost(gcp!);
  return VERSION_AT_END.test(host) ? host : `${host}/${gcp ? "v1" : "v1beta"}`;
}

/** The model's full name, such as `models/gemini-flash-latest`. */
export function resourceOf({ model, gcp }: Endpoint): string {
  const name = model.split("/").map(encodeURIComponent).join("/");
  const account = gcp && !name.startsWith("projects/")
    ? `projects/${gcp.project}/locations/${gcp.location}/`
    : "";
  const collection = name.includes("/") ? "" : gcp ? "publishers/google/models/" : "models/";
  return account + collection + name;
}

function vertexHost({ location }: GcpAccount): string {
  if (location === "global") return "https://aiplatform.googleapis.com";
  if (location === "us" || location === "eu") return `https://aiplatform.${location}.rep.googleapis.com`;
  return `https://${location}-aiplatform.googleapis.com`;
}
