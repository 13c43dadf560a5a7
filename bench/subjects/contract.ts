// Each file in agent/, record/ and chain/ is one subject, and exports its folder's function.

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
