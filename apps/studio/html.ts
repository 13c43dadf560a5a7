import { CLOSED_POLICY } from "./policy.ts";

interface Page {
  readonly body: string;
  readonly policy: string;
}

export const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
  <rect width="32" height="32" rx="8" fill="#5b4fe0"/>
  <path d="M16 10 9.5 21.5h13z" fill="none" stroke="#fff" stroke-width="1.5" opacity=".6"/>
  <g fill="#fff"><circle cx="16" cy="10" r="3.5"/><circle cx="9.5" cy="21.5" r="3.5"/></g>
  <circle cx="22.5" cy="21.5" r="3.5" fill="#ffd166"/>
</svg>`;

/** With Trusted Types required and none allowed, the browser refuses to turn any string into markup. */
export function studioPage(): Page {
  return {
    policy: `${CLOSED_POLICY}; script-src 'self'; style-src 'self'; img-src 'self' data:; ` +
      "connect-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'",
    body: pageOf(
      "Troupe Studio",
      `<link rel="stylesheet" href="studio/app.css">
      <script type="module" src="studio/app.js"></script>`,
      "",
    ),
  };
}

/** RapiDoc needs style attributes. Scripts and connections stay as closed as the studio's. */
export function docsPage(hasKey: boolean): Page {
  return {
    policy: `${CLOSED_POLICY}; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; ` +
      "connect-src 'self'",
    body: pageOf(
      "Troupe API",
      `<script type="module" src="studio/lib/rapidoc/rapidoc-min.js"></script>`,
      `<rapi-doc spec-url="openapi.json" render-style="read" color-scheme="system" primary-color="#7166ee"
      show-header="false" allow-server-selection="false" use-path-in-nav-bar="true"
      show-method-in-nav-bar="as-colored-text" nav-item-overflow="wrap" sort-endpoints-by="none" mcp="false"
      allow-authentication="${hasKey}">
      <a slot="nav-logo" href="studio" style="padding: 12px; color: #7166ee; font-weight: 600">Open the studio</a>
    </rapi-doc>`,
    ),
  };
}

export function noViewerPage(): Page {
  return {
    policy: `${CLOSED_POLICY}; img-src 'self'`,
    body: pageOf(
      "Troupe API",
      "",
      `<p>To browse the API here, run <code>npm install rapidoc</code> and restart the server. A bundled server cannot show it.</p>
    <p>You can also read <a href="openapi.json">the OpenAPI document</a>, or <a href="studio">open the studio</a>.</p>`,
    ),
  };
}

function pageOf(title: string, head: string, body: string): string {
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <meta name="color-scheme" content="light dark">
    <title>${title}</title>
    <link rel="icon" href="studio/icon.svg">
    ${head}
  </head>
  <body><noscript>This page needs JavaScript.</noscript>${body}</body>
</html>
`;
}
