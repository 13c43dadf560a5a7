/**
 * The built-in model providers, which every Troupe has already, and a way to use any AI SDK model. Nothing
 * here loads an SDK or reads a variable until a model is called.
 *
 * @module
 */
export { aiSdkProvider } from "./aisdk/mod.ts";
export type { LanguageModel } from "../core/contracts/language_model.ts";
export { builtinProviders } from "./builtin.ts";
