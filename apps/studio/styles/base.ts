import { css } from "./css.ts";

export const BASE: string = css`
  :root {
    color-scheme: light dark;
    --page: light-dark(#fff, #15151b);
    --sunken: light-dark(#f7f7fa, #101015);
    --raised: light-dark(#fff, #1e1e27);
    --hover: light-dark(#ececf3, #262631);
    --line: light-dark(#e3e3eb, #2b2b37);
    --rule: light-dark(#b4b4c4, #525265);
    --text: light-dark(#1b1b26, #e9e9f1);
    --quiet: light-dark(#626275, #9e9eb2);
    --accent: light-dark(#5b4fe0, #a49cff);
    --good: light-dark(#0f7550, #55d19f);
    --warn: light-dark(#935400, #f5bd57);
    --bad: light-dark(#bf2c3b, #ff8b94);
    --mono: ui-monospace, "SF Mono", Menlo, Consolas, "Liberation Mono", monospace;
    color: var(--text);
    background: var(--page);
    font: 14px/1.5 Inter, system-ui, sans-serif;
  }
  [data-theme="light"] {
    color-scheme: light;
  }
  [data-theme="dark"] {
    color-scheme: dark;
  }
  [data-status] {
    --tone: var(--quiet);
  }
  [data-status="running"] {
    --tone: var(--accent);
  }
  [data-status="waiting"] {
    --tone: var(--warn);
  }
  [data-status="completed"] {
    --tone: var(--good);
  }
  [data-status="failed"] {
    --tone: var(--bad);
  }
  * {
    box-sizing: border-box;
    min-width: 0;
    margin: 0;
    scrollbar-width: thin;
  }
  :focus-visible {
    outline: 2px solid var(--accent);
    outline-offset: -2px;
  }
  h1,
  h2,
  h3,
  h4,
  h5,
  h6 {
    font-size: 1em;
    font-weight: 600;
  }
  a {
    color: var(--accent);
    text-underline-offset: 2px;
  }
  code,
  pre {
    font: 12.5px/1.55 var(--mono);
  }
  pre {
    max-height: 320px;
    padding: 8px 10px;
    overflow: auto;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--sunken);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .quiet,
  .aside,
  summary {
    color: var(--quiet);
    font-size: 12.5px;
    font-weight: 400;
  }
  .grow {
    flex: 1;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  .figure {
    color: var(--quiet);
    font-size: 12px;
    font-variant-numeric: tabular-nums;
    text-align: right;
    white-space: nowrap;
  }
  .unseen,
  .skip:not(:focus) {
    position: absolute;
    clip-path: inset(50%);
  }
  .icon {
    flex: none;
    fill: none;
    stroke: currentColor;
    stroke-width: 1.5;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
  @media (prefers-reduced-motion: no-preference) {
    .icon[data-name="running"] path {
      transform-origin: 8px 8px;
      animation: spin 0.9s linear infinite;
    }
  }
  @keyframes spin {
    to {
      rotate: 1turn;
    }
  }
`;
