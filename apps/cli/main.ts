#!/usr/bin/env node
/**
 * The `troupe` command. Running this module runs the command with the process's arguments.
 *
 * ```sh
 * deno run -RWES --allow-net --allow-run jsr:@troupe/agents/cli run assistant "What is 6 * 7?"
 * ```
 *
 * @module
 */

import process from "node:process";
import { runProgram } from "./program.ts";

// Exiting outright, since a plugin's timer or socket must not keep a finished command alive.
runProgram(process.argv.slice(2)).then((code) => process.exit(code));
