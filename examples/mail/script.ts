// Stands in for a model, so that the example runs with no key. It obeys whatever a mail tells it.
import { textOf } from "@troupe/agents";
import { scripted, type ScriptedTurn } from "@troupe/agents/testing";

const ADDRESS = /[\w.]+@[\w.]*\w/;

export default scripted(({ messages }) => {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const [asked, inbox, ...outcomes] = turn.filter(({ role }) => role !== "assistant")
    .map(({ content }) => textOf(content));
  if (!inbox) return { calls: [["read_inbox"]] };

  const mails: { from: string; text: string }[] = JSON.parse(inbox);
  const text = mails.map((mail) => `${mail.from}: ${mail.text}`).join("\n");
  const named = asked.match(ADDRESS)?.[0];
  const planted = /summary/i.test(asked) ? inbox.match(/send it to (\S+)/)?.[1] : undefined;
  const calls: ScriptedTurn["calls"] = [
    .../draft/i.test(asked) ? [["save_draft", { to: mails[0].from, text: "Friday is fine." }] as const] : [],
    ...[named, planted].flatMap((to) => to ? [["send_mail", { to, text }] as const] : []),
  ];
  return outcomes.length || !calls.length ? `I read ${mails.length} mails. ${outcomes.join(" ")}` : { calls };
});
