import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { benchPath, CONFINED } from "./process.ts";

export interface Mock extends Disposable {
  readonly url: string;
  /** The model calls that it has received so far. */
  calls(): Promise<number>;
}

/** Starts the mock in a process of its own, so that its work is charged to no subject. */
export async function startMock(): Promise<Mock> {
  const child = spawn(process.execPath, ["run", "-q", ...CONFINED, benchPath("mock/main.ts")], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [printed] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  const url = String(printed).trim();
  if (!URL.canParse(url)) throw new Error("The mock did not start.");
  return {
    url,
    calls: async () => Number(await (await fetch(`${url}/calls`)).text()),
    [Symbol.dispose]: () => void child.stdin.end(),
  };
}
