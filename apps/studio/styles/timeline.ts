import { css } from "./css.ts";

export const TIMELINE: string = css`
  .scrubber {
    display: flex;
    flex: none;
    align-items: center;
    gap: 10px;
    padding: 4px 16px 4px 6px;
    border-bottom: 1px solid var(--line);
    button {
      width: 108px;
    }
    input {
      flex: 1;
      padding: 0;
      border: 0;
      outline-offset: 2px;
      background: none;
      accent-color: var(--accent);
    }
    code {
      width: 19ch;
      color: var(--quiet);
      font-size: 12px;
      text-align: right;
    }
  }
  .timeline {
    flex: 1;
    overflow: auto;
    container-type: inline-size;
    ol {
      padding: 6px 0;
      list-style: none;
    }
    li:has(.details) {
      background: var(--sunken);
      box-shadow: 0 -1px var(--line), 0 1px var(--line);
    }
    .more {
      margin: 4px 16px 16px;
    }
    .row {
      position: relative;
      display: grid;
      grid-template-columns: 1fr 84px 20% 52px;
      gap: 12px;
      width: 100%;
      padding: 4px 16px;
      border: 0;
      border-radius: 0;
      font-weight: 400;
      text-align: left;
      &:not(:hover) {
        background: none;
      }
    }
    .what {
      display: flex;
      align-items: center;
      gap: 7px;
      padding-left: calc(var(--depth) * 16px);
      .icon {
        color: var(--tone);
      }
    }
    [data-status="completed"] .what .icon {
      color: var(--quiet);
    }
    .name,
    .gist {
      overflow: hidden;
      text-overflow: ellipsis;
    }
    .strong {
      font-weight: 600;
    }
    .gist {
      flex: 1;
      color: var(--quiet);
      font-size: 12.5px;
    }
    .track {
      position: relative;
      height: 8px;
    }
    .bar {
      position: absolute;
      min-width: 3px;
      height: 100%;
      border-radius: 3px;
      background: var(--tone);
    }
    [data-status="completed"] .bar.model {
      background: var(--accent);
    }
    .bar.whole {
      opacity: 0.3;
    }
    .details {
      display: grid;
      gap: 8px;
      padding: 4px 16px 12px calc(39px + var(--depth) * 16px);
      font-size: 13px;
      overflow-wrap: anywhere;
      h4 {
        margin-bottom: 3px;
        color: var(--quiet);
        font-size: 12px;
        font-weight: 500;
      }
      pre,
      .fields {
        background: var(--page);
      }
      footer {
        display: flex;
        flex-wrap: wrap;
        align-items: center;
        justify-content: space-between;
        gap: 8px;
      }
    }
  }
  @container (width < 560px) {
    .timeline {
      .row {
        grid-template-columns: 1fr 52px;
      }
      .tokens,
      .track {
        display: none;
      }
      .details {
        padding-left: 16px;
      }
    }
  }
`;
