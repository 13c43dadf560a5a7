// One file of features/, in a process of its own.

import process from "node:process";
import { report } from "./cost.ts";

const [name, effort] = process.argv.slice(2);
const { measure } = await import(
  new URL(`../features/${name}.ts`, import.meta.url).href
);
report(await measure(JSON.parse(effort)));
