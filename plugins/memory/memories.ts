import type { Marking } from "../../core/contracts/action.ts";
import type { CapabilityContext, PluginHost } from "../../core/contracts/plugin.ts";
import type { Memory, MemoryBackend, MemoryScope, Whose } from "../../core/contracts/store.ts";
import type { ToolContext } from "../../core/contracts/tool.ts";
import { NotDoneError } from "../../core/data/errors.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import type { AgentDefinition, MemorySettings } from "../../core/team/definition.ts";
import { digest } from "../../core/util/digest.ts";
import { CANDIDATES, fuse } from "../vectors/ranking.ts";
import { blockOf } from "./block.ts";
import { MemoryVectors } from "./vectors.ts";

const USUAL_RESULTS = 5;
const LONGEST_MEMORY = 2_000;

/** The work of the memory tools, over the store's backend. */
export class Memories {
  readonly #host: PluginHost;
  readonly #byMeaning: MemoryVectors;

  constructor(host: PluginHost) {
    this.#host = host;
    this.#byMeaning = new MemoryVectors(host);
  }

  get #backend(): MemoryBackend {
    return this.#host.store.memories;
  }

  /** The part of the system prompt that holds the memories related to the user's message. */
  async recall(context: CapabilityContext): Promise<string | undefined> {
    const { maxResults = USUAL_RESULTS } = settingsOf(context.agent);
    const found = await this.#search(context.message, maxResults, context);
    return found.length ? asData(found, context) : undefined;
  }

  async remember(text: string, context: ToolContext): Promise<string> {
    const fact = text.trim();
    if (!fact || fact.length > LONGEST_MEMORY) {
      throw new NotDoneError(
        `A memory takes 1 to ${LONGEST_MEMORY} characters, and this has ${fact.length}.`,
      );
    }
    const scope = scopeOf(context);
    const [known] = await this.#withText(scope, fact);
    // A call that is tried again has the same key, so it replaces what it kept before.
    const id = known?.id ?? digest(context.idempotencyKey);
    const { untrusted = [] } = context.marks ?? {};
    const memory = { id, text: fact, createdAt: new Date().toISOString(), untrusted };
    if (!known) await this.#backend.add(scope, memory);
    return `Remembered, with the id ${id}.`;
  }

  async forget(
    { id, text }: { readonly id?: string; readonly text?: string },
    context: ToolContext,
  ): Promise<string> {
    const scope = scopeOf(context);
    if (id) return await this.#remove(scope, id) ? "Forgotten." : `There is no memory with the id "${id}".`;
    if (!text) throw new NotDoneError("Give the id or the text of the memory to forget.");
    const exact = await this.#withText(scope, text.trim());
    for (const memory of exact) await this.#remove(scope, memory.id);
    if (exact.length) return "Forgotten.";
    const near = await this.#search(text, USUAL_RESULTS, context);
    if (!near.length) return "There is no such memory.";
    return `Nothing was forgotten. Call again with one of these ids.\n${asData(near, context)}`;
  }

  eraseVectors(whose: Whose): Promise<void> {
    return this.#byMeaning.erase(whose);
  }

  async #search(query: string, limit: number, context: ToolContext | CapabilityContext): Promise<Memory[]> {
    const scope = scopeOf(context);
    if (!context.embed) return await this.#backend.search(scope, query, limit);
    const byWords = await this.#backend.search(scope, query, Math.max(limit, CANDIDATES));
    return fuse(byWords, await this.#byMeaning.search(scope, query, context)).slice(0, limit);
  }

  async #withText(scope: MemoryScope, text: string): Promise<Memory[]> {
    const near = await this.#backend.search(scope, text, CANDIDATES);
    return near.filter((memory) => memory.text.toLowerCase() === text.toLowerCase());
  }

  /** Its vector goes at once too, as a vector tells much of its text. */
  async #remove(scope: MemoryScope, id: string): Promise<boolean> {
    const removed = await this.#backend.remove(scope, id);
    if (removed && this.#host.embeddingModel) await this.#byMeaning.update(scope);
    return removed;
  }
}

/** Memories bring the marks of the text that they were made from. */
function asData(memories: readonly Memory[], context: Marking): string {
  const untrusted = new Set(memories.flatMap((memory) => memory.untrusted ?? []));
  context.mark?.({ untrusted: [...untrusted], private: ["memory"] });
  if (memories.some((memory) => !memory.untrusted)) context.mark?.("unknown");
  return blockOf(memories);
}

function scopeOf({ agent, userId, labels }: ToolContext | CapabilityContext): MemoryScope {
  return { namespace: settingsOf(agent).namespace ?? agent.name, userId, tenant: tenantOf({ labels }) };
}

function settingsOf({ memory }: AgentDefinition): MemorySettings {
  return typeof memory === "object" ? memory : {};
}
