export const user = new URLSearchParams(location.search).get("user") ?? "acme-customer";
export const headers = { authorization: `Bearer ${user}` };

/** GET, or POST where there is a body. */
export function api(path: string, body?: object): Promise<Response> {
  const post = body && { method: "POST", body: JSON.stringify(body) };
  return fetch(`/api${path}`, { ...post, headers: { ...headers, "content-type": "application/json" } });
}
