import { isLanguageModel, type LanguageModel } from "../../core/contracts/language_model.ts";
import type { Provider } from "../../core/contracts/provider.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { describer } from "../catalogue.ts";
import { HOSTS } from "../hosts.ts";

const VERSIONS = ["v2", "v3", "v4"];
/** Where the AI SDK's name for a host is not its prefix here. */
const PREFIXES = new Map([["amazon-bedrock", "bedrock"], ["togetherai", "together_ai"], [
  "fireworks",
  "fireworks_ai",
]]);

/**
 * Makes a provider of an AI SDK provider, such as `openai` of `@ai-sdk/openai`, or of one of its language models.
 * Agents then name a model as `name/MODEL`.
 *
 * It takes versions 2 to 4 of that interface. `reasoningEffort` needs version 4.
 */
export function aiSdkProvider(
  name: string,
  source: LanguageModel | ((modelId: string) => LanguageModel),
): Provider {
  const only = typeof source === "function" ? undefined : checked(name, source);
  const models = new Map<string, LanguageModel>(only && [[only.modelId, only]]);

  function modelOf(id: string): LanguageModel {
    if (!models.has(id)) {
      if (typeof source === "function") models.set(id, checked(name, source(id)));
      else {throw new ConfigurationError(
          `The provider ${name} has only the model ${source.modelId}, and not ${id}.`,
        );}
    }
    return models.get(id)!;
  }

  return {
    name,
    defaultModel: only?.modelId,
    describe(id) {
      const [host] = modelOf(id).provider.split(".");
      return describer(HOSTS.get(PREFIXES.get(host) ?? host)?.catalogue)(id);
    },
    async stream(request, stream) {
      const { ask } = await import("./reply.ts");
      return await ask(name, modelOf(request.model), request, stream);
    },
  };
}

function checked(name: string, model: LanguageModel): LanguageModel {
  if (isLanguageModel(model) && VERSIONS.includes(model.specificationVersion)) return model;
  throw new ConfigurationError(`The provider ${name} needs an AI SDK language model of version 2, 3 or 4.`);
}
