import { css } from "./css.ts";

export const CONTROLS: string = css`
  button,
  input,
  select,
  textarea {
    border: 1px solid var(--line);
    border-radius: 8px;
    padding: 5px 10px;
    background: var(--raised);
    color: inherit;
    font: inherit;
  }
  ::placeholder {
    color: var(--quiet);
  }
  button {
    display: inline-flex;
    flex: none;
    align-items: center;
    gap: 6px;
    font-size: 13px;
    font-weight: 500;
    white-space: nowrap;
    cursor: pointer;
    &:hover {
      background: var(--hover);
    }
    &:disabled,
    &[aria-disabled="true"] {
      opacity: 0.5;
      cursor: default;
    }
    &.plain {
      border-color: transparent;
      color: var(--quiet);
    }
    &.plain:not(:hover) {
      background: none;
    }
    &.primary {
      border-color: transparent;
      outline-offset: 2px;
      background: var(--accent);
      color: var(--page);
      font-weight: 600;
    }
  }
  summary {
    cursor: pointer;
  }
  .status {
    display: inline-flex;
    align-items: center;
    gap: 4px;
    padding: 2px 10px 2px 6px;
    border-radius: 99px;
    background: color-mix(in srgb, var(--tone) 11%, transparent);
    color: var(--tone);
    font-size: 12.5px;
    font-weight: 600;
    vertical-align: middle;
  }
  .problem,
  .caution {
    --tone: var(--bad);
    padding: 8px 12px;
    border-radius: 8px;
    background: color-mix(in srgb, var(--tone) 9%, var(--page));
    color: var(--tone);
    font-size: 13px;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .caution {
    --tone: var(--warn);
  }
  .empty {
    display: grid;
    justify-items: center;
    gap: 8px;
    max-width: 440px;
    margin: auto;
    padding: 40px 20px;
    text-align: center;
    > .icon {
      width: 44px;
      height: 44px;
      padding: 11px;
      border-radius: 12px;
      background: color-mix(in srgb, var(--accent) 12%, transparent);
      color: var(--accent);
    }
    > p:not(.problem) {
      color: var(--quiet);
      white-space: pre-wrap;
      overflow-wrap: anywhere;
    }
    input,
    button {
      justify-content: center;
      width: 280px;
      padding: 8px 10px;
    }
  }
  .fields {
    display: grid;
    grid-template-columns: fit-content(35%) 1fr;
    gap: 3px 14px;
    padding: 8px 10px;
    border: 1px solid var(--line);
    border-radius: 8px;
    background: var(--sunken);
    font: 12.5px/1.55 var(--mono);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
    dt {
      color: var(--quiet);
    }
    dd:not(.string) {
      color: var(--accent);
    }
  }
  dialog {
    width: 440px;
    margin: auto;
    padding: 20px;
    border: 1px solid var(--line);
    border-radius: 14px;
    background: var(--raised);
    color: inherit;
    box-shadow: 0 20px 60px #0004;
    &::backdrop {
      background: #0006;
    }
    > * + * {
      margin-top: 12px;
    }
    footer {
      display: flex;
      justify-content: end;
      gap: 8px;
    }
  }
`;
