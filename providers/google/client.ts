import type { HttpOptions, Models } from "@google/genai/web";
import type { GoogleAuth } from "google-auth-library";
import type { Endpoint, GcpAccount } from "../endpoint.ts";
import { notInstalled } from "../peers.ts";
import { bearer, fetchOrRefuse, headersFor, NO_KEY } from "../wire/send.ts";
import { GoogleGenAI } from "./sdk.ts";

const SCOPE = "https://www.googleapis.com/auth/cloud-platform";
const VERSION_AT_END = /\/v\d+((alpha|beta)\d*)?$/;

/** Calls one of the SDK's methods, with `fetch` among its `httpOptions`. */
type Method = (models: Models, fetch: HttpOptions["fetch"]) => Promise<unknown>;

/**
 * Has Google's SDK make a request, and gives the raw response. The SDK's own reading takes a cut stream for a whole
 * one, and loses the headers of a refusal, so it is left an empty reply.
 */
export function geminiCaller(endpoint: Endpoint): (signal: AbortSignal, method: Method) => Promise<Response> {
  const { models } = createClient(endpoint);
  const credentialsFor = credentials(endpoint);
  return (signal, method) =>
    new Promise((resolve, reject) => {
      method(models, async (address, init) => {
        const url = String(address);
        const headers = await headersFor(endpoint, await credentialsFor(url));
        resolve(await fetchOrRefuse(endpoint, url, { ...init, headers, signal }));
        return Response.json({});
      }).catch(reject);
    });
}

function createClient({ baseUrl, gcp, model }: Endpoint): GoogleGenAI {
  const host = baseUrl?.replace(/\/+$/, "") ?? vertexHost(gcp!);
  const root = VERSION_AT_END.test(host) ? host : `${host}/${gcp ? "v1" : "v1beta"}`;
  const account = gcp && !model.startsWith("projects/")
    ? `/projects/${gcp.project}/locations/${gcp.location}`
    : "";
  const httpOptions = { baseUrl: root + account, apiVersion: "" };
  return new GoogleGenAI({ vertexai: Boolean(gcp), apiKey: NO_KEY, httpOptions });
}

function vertexHost({ location }: GcpAccount): string {
  if (location === "global") return "https://aiplatform.googleapis.com";
  if (location === "us" || location === "eu") return `https://aiplatform.${location}.rep.googleapis.com`;
  return `https://${location}-aiplatform.googleapis.com`;
}

function credentials({ apiKey, getToken, gcp }: Endpoint): (url: string) => Promise<Record<string, string>> {
  const key = apiKey && (gcp ? bearer(apiKey) : { "x-goog-api-key": apiKey });
  if (!gcp || apiKey || getToken) return () => Promise.resolve({ ...key });
  // Application Default Credentials, which refresh their own token.
  let auth: Promise<GoogleAuth> | undefined;
  return async (url) => {
    auth ??= import(/* turbopackOptional: true */ "google-auth-library")
      .catch(notInstalled("Signing in to Vertex AI", "google-auth-library"))
      .then(({ GoogleAuth }) => new GoogleAuth({ scopes: SCOPE }));
    return Object.fromEntries(await (await auth).getRequestHeaders(url));
  };
}
