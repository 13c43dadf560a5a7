// Uses each part that needs an optional peer, and prints what it says.
import process from "node:process";
import { createTroupe } from "@troupe/agents";
import { createHandler } from "@troupe/agents/server";

const fetch = () => Promise.reject(new Error("Nothing is sent."));
const nowhere = { getToken: () => "dummy-token", fetch };
const troupe = await createTroupe({
  config: { agents: [] },
  env: { AWS_REGION: "eu-west-1", VERTEXAI_PROJECT: "shop" },
  providers: { bedrock: nowhere, vertex_ai: nowhere },
});
for (const cloud of ["bedrock", "vertex_ai"]) {
  await troupe.model(`${cloud}/claude-haiku-4-5`).complete("Hello").catch(({ message }) =>
    console.log(message)
  );
}
// Were the package there after all, it would stop at this missing file, and ask no server.
process.env.GOOGLE_APPLICATION_CREDENTIALS = "no-such-file.json";
const signedOut = await createTroupe({
  env: { VERTEXAI_PROJECT: "shop" },
  providers: { vertex_ai: { fetch } },
});
await signedOut.model("vertex_ai/gemini-flash-latest").complete("Hello").catch(({ message }) =>
  console.log(message)
);
console.log(await (await createHandler(troupe)(new Request("http://localhost/docs"))).text());
await troupe.close();
