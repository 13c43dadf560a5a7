import type { Entry } from "../contracts/store.ts";
import type { Limits } from "../team/definition.ts";
import type { Usage, Wait } from "../data/result.ts";
import { ENDINGS, pathOf, type Recorded } from "./entries.ts";

/** What a journal adds up to. A live run and a reader of its record fold the same entries the same way. */
export class JournalSummary {
  usage: Usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0, cachedTokens: 0, costUsd: 0 };
  /** The limits that the run's start and its resumes set. */
  limits: Limits = {};
  /** The time for which some process has held the run. */
  activeMs = 0;
  readonly toolsUsed: Set<string> = new Set();
  /** The waits that have no answer yet, by id. */
  readonly waits: Map<string, Wait> = new Map();
  /** The keys of the calls that started and have no outcome. */
  readonly unfinished: Set<string> = new Set();
  /** The keys of the unsafe calls that timed out, by their fingerprint. */
  readonly doubted: Map<string, string> = new Map();

  constructor(entries: readonly Entry[] = []) {
    this.addRecord(entries);
  }

  /** Adds what earlier owners wrote. */
  addRecord(entries: readonly Entry[]): void {
    let before: Entry | undefined;
    for (const entry of entries) {
      const held = before && !ENDINGS.includes(before.type) && entry.type !== "run.resumed";
      if (held && entry.time !== before!.time) {
        this.activeMs += Date.parse(entry.time) - Date.parse(before!.time);
      }
      this.add(entry);
      before = entry;
    }
  }

  add(added: Entry): void {
    const entry = added as Recorded;
    if (entry.hash !== undefined && entry.type !== "effect.failed") this.unfinished.delete(entry.key);
    switch (entry.type) {
      case "run.started":
      case "run.resumed":
        this.limits = { ...this.limits, ...entry.data.detail?.limits };
        break;
      case "model.completed": {
        const { usage, costUsd } = entry.data;
        this.usage = {
          modelCalls: this.usage.modelCalls + 1,
          inputTokens: this.usage.inputTokens + usage.inputTokens,
          outputTokens: this.usage.outputTokens + usage.outputTokens,
          cachedTokens: this.usage.cachedTokens + usage.cachedTokens,
          costUsd: costUsd === null || this.usage.costUsd === null ? null : this.usage.costUsd + costUsd,
        };
        break;
      }
      case "tool.started":
        this.toolsUsed.add(entry.data.tool);
        this.unfinished.add(entry.key);
        break;
      case "tool.completed":
        if (entry.data.detail?.doubt) this.doubted.delete(entry.data.detail.doubt);
        break;
      case "tool.failed": {
        const doubt = entry.data.detail?.doubt;
        if (doubt && !this.doubted.has(doubt)) this.doubted.set(doubt, entry.key);
        break;
      }
      case "approval.requested":
        this.waits.set(entry.data.id, { ...entry.data, path: pathOf(entry.key) });
        break;
      case "approval.resolved":
        this.waits.delete(entry.data.id);
    }
  }
}
