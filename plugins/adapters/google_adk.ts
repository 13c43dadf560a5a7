import type { Plugin, PluginHost } from "../../core/contracts/plugin.ts";
import type { ProviderSettings } from "../../core/contracts/provider.ts";

/** The `google-adk` adapter. `providers` is the config's, whose entry for Google it follows. */
export function googleAdk(
  host: PluginHost,
  providers: Readonly<Record<string, ProviderSettings>> = {},
): Plugin {
  return {
    name: "google-adk",
    adapters: [{
      name: "google-adk",
      idempotent: true,
      async run(task) {
        const { runWithAdk } = await import("./adk/run.ts");
        return await runWithAdk(task, host, providers);
      },
    }],
  };
}
