import { InputRequired } from "../core/contracts/outcome.ts";
import type { Tool } from "../core/contracts/tool.ts";

export const askUser: Tool<{ question: string; choices?: string[] }> = {
  name: "ask_user",
  description: "Ask the user a question, and get their answer. Use it when you cannot go on without knowing.",
  parameters: {
    type: "object",
    properties: {
      question: { type: "string", minLength: 1 },
      choices: {
        type: "array",
        items: { type: "string" },
        description: "Answers to offer. The user may give another.",
      },
    },
    required: ["question"],
  },
  readOnly: true,
  expose: true,
  run({ question, choices }, { answer }): unknown {
    if (answer) return answer.value;
    throw new InputRequired({ question, ...choices && { choices } });
  },
};
