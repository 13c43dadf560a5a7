// Fails where the reviewer would no longer be asked what the recording was. It needs no repository.
import { assertReplays } from "@troupe/agents/testing";
import { createTeam } from "./team.ts";

const troupe = await createTeam(".", "main");
try {
  console.log((await assertReplays(troupe, new URL("recording.jsonl", import.meta.url))).content);
} finally {
  await troupe.close();
}
