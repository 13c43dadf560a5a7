import { css } from "./css.ts";

export const LISTS: string = css`
  .inbox {
    display: grid;
    gap: 14px;
    width: min(100%, 680px);
    margin: 0 auto;
    padding: 20px 16px;
    &:empty {
      display: none;
    }
  }
  table.runs {
    width: 100%;
    border-collapse: collapse;
    th,
    td {
      padding: 8px 16px;
      border-bottom: 1px solid var(--line);
      white-space: nowrap;
    }
    th {
      color: var(--quiet);
      font-size: 12px;
      font-weight: 500;
      &:not(.figure) {
        text-align: left;
      }
    }
    tbody tr {
      position: relative;
      &:hover {
        background: var(--sunken);
      }
    }
    a {
      outline-offset: 3px;
      color: inherit;
      font-weight: 600;
      text-decoration: none;
      &::after {
        position: absolute;
        inset: 0;
        content: "";
      }
    }
    .answer {
      width: 100%;
      max-width: 0;
      overflow: hidden;
      color: var(--quiet);
      text-overflow: ellipsis;
    }
  }
  @media (width < 720px) {
    table.runs {
      .wide {
        display: none;
      }
      td,
      th {
        padding: 8px;
      }
      td.figure {
        white-space: normal;
      }
    }
  }
`;
