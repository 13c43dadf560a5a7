/**
 * The built-in model providers, and the policy that goes around every provider. Nothing here loads an SDK
 * or reads a variable until a model is called.
 *
 * @module
 */
export { builtinProviders } from "./builtin.ts";
export { withPolicy } from "./policy/mod.ts";
