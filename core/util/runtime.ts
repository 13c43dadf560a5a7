/** Cloudflare's runtime. A timer there belongs to the request that set it, and ends with that request. */
export const IS_WORKERD: boolean = globalThis.navigator?.userAgent === "Cloudflare-Workers";
