import { type Content, GoogleGenAI, type Part } from "@google/genai";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../../task.ts";
import type { Converse, Setting } from "../contract.ts";

export function open({ url }: Setting): Converse {
  const { models } = new GoogleGenAI({ apiKey: API_KEY, httpOptions: { baseUrl: url } });
  const declaration = {
    name: TOOL.name,
    description: TOOL.description,
    parametersJsonSchema: TOOL.parameters,
  };
  const config = { systemInstruction: SYSTEM, tools: [{ functionDeclarations: [declaration] }] };

  return async (prompt, onText) => {
    const contents: Content[] = [{ role: "user", parts: [{ text: prompt }] }];
    while (true) {
      const calls: Part[] = [];
      let text = "";
      for await (
        const chunk of await models.generateContentStream({ model: MODEL, contents, config })
      ) {
        for (const part of chunk.candidates?.[0].content?.parts ?? []) {
          if (part.functionCall) calls.push(part);
          if (!part.text) continue;
          text += part.text;
          onText?.(part.text);
        }
      }
      if (!calls.length) return text;
      const results = calls.map(({ functionCall }) => ({
        functionResponse: {
          name: TOOL.name,
          response: { output: lookup(functionCall!.args as { item: number }) },
        },
      }));
      contents.push({ role: "model", parts: calls }, { role: "user", parts: results });
    }
  };
}
