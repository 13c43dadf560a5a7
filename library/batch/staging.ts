import { ConfigurationError, messageOf, type Problem, StoreError } from "../../core/data/errors.ts";
import type { Content } from "../../core/data/message.ts";
import { contentOf } from "../../core/rows/files.ts";
import { readRows } from "../../core/rows/mod.ts";
import { type Item, toItem } from "../../core/rows/row.ts";
import type { Step } from "../../core/team/definition.ts";
import { nameOf } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";
import { sha256 } from "../../core/util/digest.ts";
import { yieldToEventLoop } from "../../core/util/time.ts";
import type { BatchInput } from "../api/batch.ts";
import { cancellation } from "../driver/handle.ts";
import { checkInput } from "../driver/preflight.ts";
import type { Ledger } from "./ledger.ts";
import { spellingChecker } from "./spelling.ts";

const MOST_PROBLEMS = 20;

/** What is the same for all the items of a batch. */
export interface Source {
  readonly input: BatchInput;
  /** The folder that their files' paths start from. */
  readonly dir: string;
  readonly team: Team;
  readonly step: Step;
  readonly user?: string;
  readonly signal: AbortSignal;
}

/** Checks every item and lists it in the ledger. The mistakes are thrown together, each with its line. */
export async function stage(ledger: Ledger, source: Source): Promise<void> {
  const file = typeof source.input === "string" ? source.input : undefined;
  const problems: Problem[] = [];
  const checkSpelling = await spellingChecker(source.team, source.step);
  let place = 0;

  async function add(line: number, value: unknown): Promise<void> {
    const item = toItem(value);
    checkSpelling(item);
    await checkInput(source.team.resolve(source.step), item.variables);
    const key = keyOf(ledger, source, item, await contentOf(item, source.dir));
    const id = item.id ?? String(place);
    const taken = ledger.add({ place, key, item: { ...item, id } }, line);
    if (taken === undefined) return;
    const which = item.id === undefined ? `With no id, this item gets "${id}", which` : `The id "${id}"`;
    throw new Error(`${which} is already used by ${file ? "line" : "item"} ${taken}.`);
  }

  function report(line: number, message: string): void {
    problems.push(file ? { file, line, message, path: [] } : { message, path: [`item ${line}`] });
  }

  await ledger.relist(async () => {
    for await (const row of readRows(source.input, (message) => source.team.warn(message))) {
      await yieldToEventLoop();
      if (source.signal.aborted) throw cancellation().error;
      if (problems.length === MOST_PROBLEMS) {
        problems.push({ file, message: "What follows was not checked. Mend these first.", path: [] });
        break;
      }
      place++;
      try {
        if ("problem" in row) report(row.line, row.problem);
        else await add(row.line, row.value);
      } catch (error) {
        if (error instanceof StoreError) throw error;
        report(row.line, messageOf(error));
      }
    }
  });
  if (file && !place) problems.push({ file, message: "There are no items under the header.", path: [] });
  if (problems.length) throw new ConfigurationError(problems);
}

/** An item with no id goes by its content, so that a row put above it does not make it new. */
function keyOf(ledger: Ledger, { step, user }: Source, { id, variables }: Item, content: Content): string {
  const sorted = Object.entries(variables).sort(([a], [b]) => a < b ? -1 : 1);
  const asked = hash([nameOf(step), user, content, sorted]);
  return hash([asked, id === undefined ? ledger.countCopy(asked) : String(id)]);
}

function hash(value: unknown): string {
  return sha256(JSON.stringify(value), "hex").slice(0, 20);
}
