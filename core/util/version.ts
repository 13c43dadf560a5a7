/** The version of this package. */
export const VERSION: string = "0.3.0";
