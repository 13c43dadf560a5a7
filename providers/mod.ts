/**
 * The built-in model providers, which every Troupe has already. Nothing here loads an SDK or reads a variable
 * until a model is called.
 *
 * @module
 */
export { builtinProviders } from "./builtin.ts";
