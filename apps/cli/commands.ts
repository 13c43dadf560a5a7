import type { Command } from "./command.ts";

type Entry = readonly [summary: string, load: () => Promise<{ default: Command }>];

/** Every command, in the order of `--help`. Only the one that is asked for is loaded. */
export const COMMANDS: Readonly<Record<string, Entry>> = {
  "init": ["Write a project that runs at once", () => import("./commands/init.ts")],
  "run": ["Run an agent or a workflow", () => import("./commands/run.ts")],
  "chat": ["Talk to an agent", () => import("./commands/chat.ts")],
  "list": ["List the agents, workflows and schedules", () => import("./commands/list.ts")],
  "check": ["Find the mistakes in the config", () => import("./commands/check.ts")],
  "graph": ["Draw an agent or a workflow as a Mermaid diagram", () => import("./commands/graph.ts")],
  "resume": ["Carry on a run that crashed, failed or was cancelled", () => import("./commands/resume.ts")],
  "cancel": ["Stop a run", () => import("./commands/cancel.ts")],
  "approve": ["Let a waiting call run, and carry its run on", () => import("./commands/approve.ts")],
  "deny": ["Refuse a waiting call, and carry its run on", () => import("./commands/deny.ts")],
  "answer": ["Answer a question, and carry its run on", () => import("./commands/answer.ts")],
  "signal": ["Send a run a signal, and carry it on", () => import("./commands/signal.ts")],
  "publish": ["Send a signal to every run that waits for its key", () => import("./commands/publish.ts")],
  "send": ["Steer a run with a message", () => import("./commands/send.ts")],
  "undo": ["Take back what a run did", () => import("./commands/undo.ts")],
  "fork": ["Start a new run from a point in another", () => import("./commands/fork.ts")],
  "replay": ["Test the team against an exported run", () => import("./commands/replay.ts")],
  "eval": [
    "Run test cases with no side effects, and compare with before",
    () => import("./commands/eval.ts"),
  ],
  "plan": ["List the unfinished runs that this config would strand", () => import("./commands/plan.ts")],
  "runs list": ["List the runs, newest first", () => import("./commands/runs_list.ts")],
  "runs show": ["Show a run's trace, with times, tokens and cost", () => import("./commands/runs_show.ts")],
  "runs resume": [
    "Hand the failed runs that match to the workers",
    () => import("./commands/runs_resume.ts"),
  ],
  "runs cancel": ["Stop the runs that match", () => import("./commands/runs_cancel.ts")],
  "runs export": ["Print a run's record as JSON Lines", () => import("./commands/runs_export.ts")],
  "runs import": ["Add an exported run to the store", () => import("./commands/runs_import.ts")],
  "runs prune": ["Remove the runs that ended long ago", () => import("./commands/runs_prune.ts")],
  "sessions list": ["List the conversations, the latest first", () => import("./commands/sessions_list.ts")],
  "usage": ["Add up model calls, tokens and cost", () => import("./commands/usage.ts")],
  "audit": ["List who approved, denied, exported or erased what", () => import("./commands/audit.ts")],
  "erase": ["Remove all that is stored of a user or a tenant", () => import("./commands/erase.ts")],
  "mcp": ["Serve the agents and workflows as MCP tools", () => import("./commands/mcp.ts")],
  "mcp login": ["Log in to a remote MCP server", () => import("./commands/mcp_login.ts")],
  "worker": ["Work through the runs in the background", () => import("./commands/worker.ts")],
  "queue": ["Count the unfinished runs, and list the workers", () => import("./commands/queue.ts")],
  "store copy": ["Copy a SQLite store into PostgreSQL", () => import("./commands/store_copy.ts")],
  "store encrypt": ["Encrypt a store, or change its key", () => import("./commands/store_encrypt.ts")],
  "batch": ["Run many items from a CSV or JSON Lines file", () => import("./commands/batch.ts")],
  "serve": ["Serve the HTTP API and the studio", () => import("./commands/serve.ts")],
};

/** The summaries of the words that several commands start with, as in `runs list`. */
export const GROUPS: Readonly<Record<string, string>> = {
  runs: "List, show, resume, cancel, move and prune the stored runs",
  sessions: "List the stored conversations",
  store: "Look after the store",
};
