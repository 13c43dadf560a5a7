/** Marks a style sheet for editors and the formatter. Sheets are modules, so that they ship as the code does. */
export const css = String.raw;
