import { BASE } from "./base.ts";
import { CHART } from "./chart.ts";
import { CONTROLS } from "./controls.ts";
import { LAYOUT } from "./layout.ts";
import { LISTS } from "./lists.ts";
import { TALK } from "./talk.ts";
import { TIMELINE } from "./timeline.ts";

export const STYLES: string = [BASE, CONTROLS, LAYOUT, TALK, CHART, TIMELINE, LISTS].join("\n");
