import { css } from "./css.ts";

export const CHART: string = css`
  .chart {
    display: flex;
    flex: none;
    min-height: 180px;
    max-height: 50dvh;
    padding: 12px;
    overflow: auto;
    border-bottom: 1px solid var(--line);
    background: radial-gradient(var(--line) 1px, transparent 1.2px) 0 0 / 16px 16px var(--sunken);
    > .problem {
      margin: auto;
    }
    /* It shrinks to fit while its text stays legible, and scrolls beyond that. */
    > svg {
      flex: none;
      width: clamp(var(--width) * 0.72, min(100%, (50dvh - 26px) * var(--ratio)), var(--width) * 1.1);
      margin: auto;
      overflow: visible;
    }
    marker path {
      fill: var(--rule);
      fill: context-stroke;
    }
    text {
      fill: var(--text);
      font-size: 13px;
      font-weight: 600;
    }
    .caption {
      fill: var(--quiet);
      font-size: 11px;
      font-weight: 400;
    }
    .count {
      fill: var(--tone);
      font-size: 10px;
      text-anchor: end;
    }
    rect {
      transition: fill 0.25s, stroke 0.25s, filter 0.25s;
    }
    [role="button"] {
      outline: none;
      cursor: pointer;
    }
    .group > rect {
      fill: color-mix(in srgb, var(--page) 70%, transparent);
      stroke: color-mix(in srgb, var(--tone, var(--rule)) 45%, transparent);
    }
    .step {
      color: var(--tone, var(--quiet));
      > rect {
        fill: var(--raised);
        stroke: var(--rule);
      }
      &[data-status] > rect {
        fill: color-mix(in srgb, var(--tone) 8%, var(--raised));
        stroke: var(--tone);
      }
      &:is([data-status="running"], [data-status="waiting"]) {
        > rect {
          stroke-width: 2;
          filter: drop-shadow(0 0 8px color-mix(in srgb, var(--tone) 50%, transparent));
        }
        .caption {
          fill: var(--tone);
        }
      }
    }
    :is(.step, .group)[data-status]:is(:focus-visible, [aria-current="true"]) > rect {
      stroke: var(--text);
      stroke-width: 2;
    }
    [data-taken] {
      --ink: var(--rule);
    }
    [data-taken="true"] {
      --ink: var(--good);
    }
    [data-live="true"] {
      --ink: var(--accent);
    }
    .point {
      fill: var(--ink);
      &.end {
        fill: var(--page);
        stroke: var(--ink);
        stroke-width: 3.5;
      }
    }
    .arrow {
      path {
        fill: none;
        stroke: var(--ink);
        stroke-width: 1.5;
      }
      &:is(.handoff, .transfer, [data-live="true"]) path {
        stroke-dasharray: 5 4;
      }
      rect {
        fill: var(--page);
      }
      text {
        fill: var(--quiet);
        font: 11px var(--mono);
        text-anchor: middle;
      }
    }
  }
  @media (prefers-reduced-motion: no-preference) {
    .arrow[data-live="true"] path {
      animation: march 0.5s linear infinite;
    }
  }
  @keyframes march {
    to {
      stroke-dashoffset: -9;
    }
  }
`;
