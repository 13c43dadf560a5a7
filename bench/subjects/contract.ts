// Each file in agent/, record/, chain/ and durable/ is one subject, and exports its folder's function.

export type Api = "chat" | "responses" | "anthropic" | "gemini";

export interface Setting {
  /** The mock's address. */
  readonly url: string;
  readonly api: Api;
  /** More replies than any run takes, for the frameworks that stop a run at a limit. */
  readonly maxSteps: number;
  /** An empty folder. */
  readonly dir: string;
}

/** Runs one conversation, and gives its answer. With `onText` it must stream; without, it need not. */
export type Converse = (prompt: string, onText?: (piece: string) => void) => Promise<string>;

/** Makes an agent with the task's prompt and tool. */
export interface AgentSubject {
  open(setting: Setting): Converse | Promise<Converse>;
}

export interface Recorded {
  readonly answer: string;
  /** How many tool results the conversation ended with. */
  readonly results: number;
  /** The size of the record. It is asked for after the clock has stopped. */
  bytes(): number | Promise<number>;
}

/** Records a conversation with a model in the same process, which calls the tool in each step but the last. */
export interface RecordSubject {
  record(steps: number, dir: string): Promise<Recorded>;
}

/** Builds a chain of nodes and runs it once. A node does nothing but call `visit` with its index. */
export interface ChainSubject {
  runChain(nodes: number, visit: (index: number) => void): Promise<void>;
}

/** What a durable workflow is given. It adds its steps' results up. One that waits takes one more after a signal. */
export interface Count {
  readonly steps: number;
  readonly waits?: boolean;
}

/** A durable engine, as one process has it. */
export interface Engine {
  /** Runs the workflow in this process, and gives its sum. */
  run(id: string, count: Count): Promise<unknown>;
  /** Runs it until it waits for its signal. This process goes on with it once that comes. */
  park(id: string, count: Count): Promise<void>;
  /** Carries on a run whose process has gone, and gives its sum. */
  resume(id: string): Promise<unknown>;
  /** Makes this process a worker, and gives the way to add a run to its queue. */
  queue(concurrency: number): Promise<(id: string, count: Count) => Promise<unknown>>;
  /** Whether any run has yet to end. */
  isBusy(): Promise<boolean>;
}

/** Keeps workflows in PostgreSQL. These subjects run on Node. */
export interface DurableSubject {
  /** Each step calls `step`, and is not declared safe to repeat. */
  open(url: string, step: () => number): Promise<Engine>;
  /** Gives the way to send a run its signal, over connections of its own. */
  openSender(url: string): Promise<(id: string) => Promise<void>>;
}
