import { css } from "./css.ts";

export const TALK: string = css`
  .transcript {
    display: flex;
    flex: 1;
    flex-direction: column;
    gap: 14px;
    padding: 16px;
    overflow: auto;
    overflow-wrap: anywhere;
    > * {
      flex: none;
    }
  }
  .asked {
    align-self: end;
    max-width: 88%;
    padding: 8px 13px;
    border-radius: 14px 14px 4px;
    background: color-mix(in srgb, var(--accent) 13%, var(--page));
    white-space: pre-wrap;
  }
  .reply > h3 {
    margin-bottom: 2px;
    color: var(--accent);
    font-size: 12.5px;
  }
  .deed {
    display: flex;
    align-items: center;
    gap: 6px;
    color: var(--quiet);
    font-size: 12.5px;
    .icon {
      color: var(--tone);
    }
    code {
      color: var(--text);
    }
    + .deed {
      margin-top: -8px;
    }
  }
  .markdown {
    > * + * {
      margin-top: 8px;
    }
    .verbatim {
      white-space: pre-wrap;
    }
    ul,
    ol {
      padding-left: 20px;
    }
    code {
      padding: 1px 4px;
      border-radius: 4px;
      background: var(--hover);
    }
    blockquote {
      padding-left: 10px;
      border-left: 3px solid var(--line);
      color: var(--quiet);
    }
    table {
      display: block;
      overflow: auto;
      border-collapse: collapse;
      font-size: 13px;
      overflow-wrap: normal;
    }
    th,
    td {
      padding: 3px 10px;
      border: 1px solid var(--line);
      text-align: left;
    }
  }
  .approval {
    display: grid;
    gap: 10px;
    padding: 12px;
    border: 1px solid color-mix(in srgb, var(--warn) 45%, transparent);
    border-radius: 12px;
    background: color-mix(in srgb, #f5b53d 8%, var(--page));
    overflow-wrap: anywhere;
    h3 {
      display: flex;
      align-items: center;
      gap: 6px;
      font-size: 13.5px;
    }
    h3 .icon {
      color: var(--warn);
    }
    h3 code {
      font-weight: inherit;
    }
    .fields {
      background: var(--page);
    }
    fieldset {
      display: flex;
      gap: 6px;
      padding: 0;
      border: 0;
    }
    input {
      flex: 1;
      font-size: 13px;
    }
  }
  .composer {
    display: grid;
    gap: 8px;
    padding: 8px 16px 12px;
    .entry {
      display: flex;
      align-items: end;
      padding: 6px;
      border: 1px solid var(--rule);
      border-radius: 12px;
      background: var(--raised);
      &:has(textarea:focus) {
        border-color: var(--accent);
        box-shadow: 0 0 0 1px var(--accent);
      }
      textarea {
        flex: 1;
        max-height: 200px;
        padding: 4px 6px;
        border: 0;
        outline: 0;
        resize: none;
        field-sizing: content;
      }
      button {
        padding: 6px;
      }
    }
    details textarea {
      width: 100%;
      margin-top: 6px;
      font: 12.5px var(--mono);
      resize: vertical;
    }
  }
`;
