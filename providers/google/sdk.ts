// This build reads no variables and prints nothing, and it loads in half the time of the one for Node.
// The npm package has its code here (see scripts/embed.ts), which spares users the 30 MiB that the others install.
export { GoogleGenAI } from "@google/genai/web";
