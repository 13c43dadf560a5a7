// Most of a small entry's JSON is the same few phrases. A row has each as a mark and a letter. JSON itself has no
// such mark, so any JSON comes back as it was. A row is too short for a compressor, and so it can still be searched.

const MARK = "\x01";
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** A phrase's place is part of the format. The first that fits is taken, so one must come before its own start. */
const PHRASES: readonly string[] = [
  ',"step.started","/',
  ',"step.completed","/',
  ',"action.started",0,{"kind":"step","name":"',
  ',"action.started","/',
  ',"action.completed","/',
  ',"effect.completed","/',
  ',"model.completed","/',
  '",{"kind":"function"}],[',
  '",{"kind":"agent"}]',
  '",{"kind":"code"}]',
  '",{"kind":"step","name":"',
  '",{"kind":"tool","name":"',
  ',"action.completed",0,{"kind":"tool","name":"',
  '","safety":"unsafe"}]]',
  ',"safety":"unsafe"',
  ',"safety":"idempotent"',
  ',"safety":"readOnly"',
  '","result":{"value":',
  ',"result":{"content":',
  ',"callId":',
  ',"arguments":',
  ',"passive":true',
  ',"durationMs":',
  '}},""]]',
  '},""]',

  ',"toolCalls":[',
  ',"stopReason":"end_turn"',
  ',"usage":{"inputTokens":',
  ',"outputTokens":',
  ',"cachedTokens":',
  ',"purpose":"reply","costUsd":',
  ',"detail":{"request":{"add":[',

  ',"run.started","",{"name":',
  ',"sessionId":null,"userId":null',
  ',"detail":{"message":',
  ',"variables":{}',
  ',"run.completed","",{"result":{"runId":',
  ',"sessionId":null',
  ',"status":"completed","content":',
  ',"output":',
  ',"stepCount":',
  ',"messageCount":',
  ',"waiting":[],"error":null,"toolsUsed":[',
  ',"usage":{"modelCalls":',
  ',"inputTokens":',
  ',"costUsd":',

  '",{"model":"',
  '","text":"',
  '],"after":',
  '}}},"prompt=',
  " messages=",
];

const CODES = new Map(PHRASES.map((phrase, place) => [phrase, MARK + LETTERS[place]]));
const ANY_PHRASE = new RegExp(PHRASES.map((phrase) => phrase.replace(/[.{}[\]]/g, "\\$&")).join("|"), "g");
const ANY_CODE = new RegExp(`${MARK}.`, "g");

export function shorten(json: string): string {
  return json.replace(ANY_PHRASE, (phrase) => CODES.get(phrase)!);
}

/** A code that stands for nothing stays, and so the text is no JSON. */
export function expand(text: string): string {
  return text.replace(ANY_CODE, (code) => PHRASES[LETTERS.indexOf(code[1])] ?? code);
}
