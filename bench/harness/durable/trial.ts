// One subject doing one part of a durable job, in a Node process of its own.

import process from "node:process";
import { report } from "../cost.ts";
import * as parts from "./parts.ts";

const [name, part, job, url] = process.argv.slice(2);
const subject = await import(new URL(`../../subjects/durable/${name}.ts`, import.meta.url).href);
report(await parts[part as keyof typeof parts](subject, JSON.parse(job), url));
