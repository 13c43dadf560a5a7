import type { VNode } from "preact";

/** Strokes on a grid of 16. */
const ICONS: Readonly<Record<string, string>> = {
  agent:
    "M8 8a2.75 2.75 0 1 0 0-5.5A2.75 2.75 0 0 0 8 8M2.75 13.75c.5-2.25 2.5-3.5 5.25-3.5s4.75 1.25 5.25 3.5",
  workflow: "M2 2.5h5v4H2zM9 9.5h5v4H9zM4.5 6.5v3a2 2 0 0 0 2 2H9",
  function: "M11.5 2.5C9 2 8.5 3.5 8.2 5.5l-.7 5C7.2 12.5 6.5 14 4.5 13.5M5.5 6.5H11",
  model: "M8 2l1.6 4.4L14 8l-4.4 1.6L8 14 6.4 9.6 2 8l4.4-1.6z",
  tool: "M9 1.75 3.5 9H8l-1 5.25L12.5 7H8z",
  handoff: "M2.5 3.5v3a2 2 0 0 0 2 2h9M10.5 5.5l3 3-3 3",
  summary: "M3 4h10M3 8h7M3 12h4",
  inbox: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  runs: "M2 4h7M5 8h9M3.5 12H10",
  fork: "M4.5 2v12M4.5 10c0-3 7-1.5 7-5V2.5M9.5 4.5l2-2 2 2",
  child: "M4 2v6.5a2 2 0 0 0 2 2h2M8 7.5h5.5v6H8z",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  stop: "M4 4h8v8H4z",
  export: "M8 2v8M5 7l3 3 3-3M3 13.5h10",
  send: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  plus: "M8 3v10M3 8h10",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5h4M8 8h6M8 11h4",
  docs: "M5.5 4.5 2 8l3.5 3.5M10.5 4.5 14 8l-3.5 3.5",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  completed: "M3.5 8.5l3 3 6-7",
  failed: "M4 4l8 8M12 4l-8 8",
  cancelled: "M4 8h8",
  waiting: "M6 4v8M10 4v8",
  running: "M13 8a5 5 0 1 1-5-5",
  in_doubt: "M5.5 5.75a2.5 2.5 0 1 1 3.75 2.15C8.5 8.35 8 8.75 8 9.75M8 12.5v.01",
  interrupted: "M8 3.5V9M8 12v.01",
  deleted: "M3 4.5h10M6 4.5V3h4v1.5M4.5 4.5l.5 9h6l.5-9",
  message: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  question: "M2.5 3h11v8H7l-3 2.5V11H2.5z",
  undo: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  undone: "M5.5 3 2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7",
  timer: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  wait: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  signal:
    "M8 8v.01M5.5 5.5a3.5 3.5 0 0 0 0 5M10.5 5.5a3.5 3.5 0 0 1 0 5M3.5 3.5a6.4 6.4 0 0 0 0 9M12.5 3.5a6.4 6.4 0 0 1 0 9",
  usage: "M3.5 13V8M8 13V3M12.5 13V6",
  schedule: "M2.5 4h11v9.5h-11zM2.5 7h11M5.5 2.5v3M10.5 2.5v3",
  attach: "M12.5 7.5l-4.7 4.7a3 3 0 0 1-4.3-4.3l5-5a2 2 0 0 1 2.9 2.9l-5 5a1 1 0 0 1-1.4-1.4L9.4 5",
  test: "M6 2.5h4M6.5 2.5V7L3 13.5h10L9.5 7V2.5",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  queue: "M2.5 4v8M6 4v8M9.5 4v8M12 6l2 2-2 2",
  audit: "M3.5 2h9v12h-9zM6 5.5h4M6 8h4M6 10.5h2",
  pending: "M8 4v4l2.5 2",
};

/** A name that has no icon of its own is a kind of workflow. */
export function Icon({ name, x, y }: { name: string; x?: number; y?: number }): VNode {
  return (
    <svg
      class="icon"
      data-name={name}
      x={x}
      y={y}
      width="16"
      height="16"
      viewBox="0 0 16 16"
      aria-hidden="true"
    >
      <path d={Object.hasOwn(ICONS, name) ? ICONS[name] : ICONS.workflow} />
    </svg>
  );
}
