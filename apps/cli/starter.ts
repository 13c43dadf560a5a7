const CONFIG = `defaults:
  # local/rules needs no key, and is not a language model. Choose a real one in .env.
  model: \${TROUPE_MODEL:-local/rules}

plugins: [./plugins/notes.mjs]

agents:
  - name: assistant
    description: Answers questions, does sums and keeps notes.
    system_prompt: You are a helpful assistant. Use a tool wherever one fits.
    tools: [calculator, convert_units, get_time, save_note]
`;

const ENV = `# Copy this file to .env, and keep that one out of version control.

# TROUPE_MODEL=anthropic/claude-sonnet-5-6
# ANTHROPIC_API_KEY=

# TROUPE_MODEL=openai/gpt-6-luna
# OPENAI_API_KEY=

# TROUPE_MODEL=gemini/gemini-flash-latest
# GEMINI_API_KEY=
`;

/** JavaScript, since Node 22 does not load TypeScript unasked. */
const PLUGIN = `import { appendFile } from "node:fs/promises";

export default {
  name: "notes",
  tools: [{
    name: "save_note",
    description: "Add a line to the user's notes.",
    parameters: {
      type: "object",
      properties: { text: { type: "string", description: "The note" } },
      required: ["text"],
    },
    // It changes something, so it waits for a person's yes.
    approval: true,
    async run({ text }) {
      await appendFile(new URL("../notes.md", import.meta.url), \`- \${text}\\n\`);
      return "Saved to notes.md.";
    },
  }],
};
`;

const EVALS = `# Run these with: troupe eval evals.yaml
run: assistant
# An eval changes nothing, so a tool that would gets its result from here.
tools: { save_note: Saved. }
cases:
  - id: sum
    message: What is (17 + 4) * 3?
    expect:
      - last.contains("63")
      - calls.exists(c, c.tool == "calculator")
`;

/** The files of a new project, by path. */
export const STARTER: Readonly<Record<string, string>> = {
  "agents.yaml": CONFIG,
  "evals.yaml": EVALS,
  "plugins/notes.mjs": PLUGIN,
  ".env.example": ENV,
  ".gitignore": ".env\n",
};
