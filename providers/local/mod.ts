import type { ModelInfo, Provider } from "../../core/contracts/provider.ts";

const FREE: ModelInfo = { cost: () => 0 };

/** `local/rules`: an offline stand-in that follows a few rules. It is not a language model. */
export function localProvider(): Provider {
  return {
    name: "local",
    defaultModel: "rules",
    describe: () => FREE,
    stream: async (request, stream) => (await import("./rules.ts")).reply(request, stream),
  };
}
