import type { Plugin } from "../../../mod.ts";
import { lookup, TOOL } from "../../task.ts";

const catalogue: Plugin = { name: "catalogue", tools: [{ ...TOOL, run: lookup }] };
export default catalogue;
