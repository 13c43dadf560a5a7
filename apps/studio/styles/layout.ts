import { css } from "./css.ts";

export const LAYOUT: string = css`
  body > div {
    display: flex;
    height: 100dvh;
  }
  main {
    display: flex;
    flex: 1;
    flex-direction: column;
    &:focus-visible {
      outline: none;
    }
  }
  .skip {
    position: absolute;
    z-index: 1;
  }
  .sidebar {
    display: flex;
    flex: none;
    flex-direction: column;
    width: 208px;
    padding: 0 10px 10px;
    border-right: 1px solid var(--line);
    background: var(--sunken);
    .brand {
      display: flex;
      flex: none;
      align-items: center;
      gap: 9px;
      height: 52px;
      padding-left: 6px;
      font-size: 15px;
      font-weight: 650;
    }
    .brand .quiet {
      font-size: inherit;
    }
    .menu {
      display: none;
    }
    nav {
      flex: 1;
      overflow: auto;
    }
    h2 {
      padding: 18px 8px 4px;
      color: var(--quiet);
      font-size: 12px;
      font-weight: 500;
    }
    a,
    footer button {
      display: flex;
      align-items: center;
      gap: 9px;
      width: 100%;
      padding: 6px 8px;
      border: 0;
      border-radius: 8px;
      color: inherit;
      font: inherit;
      text-decoration: none;
    }
    .icon {
      color: var(--quiet);
    }
    a:hover,
    [aria-current] {
      background: var(--hover);
    }
    a[aria-current] {
      font-weight: 600;
      .icon {
        color: var(--accent);
      }
    }
    .badge {
      padding: 0 7px;
      border-radius: 99px;
      background: var(--warn);
      color: var(--page);
      font-size: 12px;
      font-weight: 700;
    }
  }
  .toolbar {
    display: flex;
    flex: none;
    align-items: center;
    gap: 8px;
    min-height: 52px;
    padding: 8px 16px;
    border-bottom: 1px solid var(--line);
    background: var(--page);
    h1 {
      overflow: hidden;
      font-size: 15px;
      text-overflow: ellipsis;
      white-space: nowrap;
    }
    h1 a {
      color: inherit;
      text-decoration: none;
    }
    > [role="status"] {
      flex: none;
    }
    + .problem {
      flex: none;
      border-radius: 0;
    }
  }
  .split {
    display: grid;
    flex: 1;
    grid-template: 100% / minmax(320px, 1fr) 2.1fr;
    min-height: 0;
  }
  .talk,
  .stage,
  .page {
    display: flex;
    flex-direction: column;
  }
  .talk {
    border-right: 1px solid var(--line);
  }
  .page {
    flex: 1;
    overflow: auto;
    .toolbar {
      position: sticky;
      z-index: 1;
      top: 0;
    }
  }
  @media (width < 1000px) {
    body > div {
      flex-direction: column;
      height: auto;
      min-height: 100dvh;
    }
    .sidebar {
      width: auto;
      padding-bottom: 0;
      border-right: 0;
      border-bottom: 1px solid var(--line);
      .menu {
        display: flex;
      }
      &[data-open="false"] :is(nav, footer) {
        display: none;
      }
    }
    .split {
      display: block;
    }
    .talk {
      max-height: 80dvh;
      border-right: 0;
      border-bottom: 1px solid var(--line);
    }
  }
`;
