import type { ModelRequest } from "../../core/contracts/provider.ts";
import type { MediaPart, Message, Part } from "../../core/data/message.ts";
import { digest } from "../../core/util/digest.ts";
import type { Complaint } from "../failure.ts";
import { mediaOf } from "../wire/history.ts";
import { blamesRequest, type Repair } from "./repair.ts";

const MEDIA =
  /image|\bpdf|document|\bfiles?\b|file_data|\bvision|multi-?modal|media.?type|mime|base64|inline.?data|content.{0,20}must be a string|payload size/i;
const MOST_SINGLE_GUESSES = 6;

/** How each format starts, in base64. */
const SIGNATURES = Object.entries({
  "image/png": "iVBORw0KGg",
  "image/jpeg": "/9j/",
  "image/gif": "R0lGOD",
  "image/webp": "UklGR",
  "application/pdf": "JVBER",
});

interface Attachment {
  readonly part: MediaPart;
  readonly message: Message;
}

const idOf = ({ data }: MediaPart): string => `${data.length} ${digest(data)}`;

const RELABEL: Repair = {
  warning: "refuses an attachment whose media type does not fit its bytes, so the true type is sent.",
  apply: replacing((part) => {
    const mediaType = trueType(part) ?? part.mediaType;
    return { ...part, mediaType, type: mediaType === "application/pdf" ? "pdf" : "image" };
  }),
};

/** Replaces a refused image or PDF with a note. Hosts seldom say which it is, so the likeliest go first. */
export function attachments(complaint: Complaint, { messages }: ModelRequest): Repair[] {
  if (complaint.status !== 413 && !(blamesRequest(complaint) && MEDIA.test(complaint.text))) return [];
  const all = messages.flatMap((message) => mediaOf(message).map((part) => ({ part, message })));
  const distinct = [...new Map(all.map((each) => [idOf(each.part), each])).values()];
  const isUnreadable = ({ part }: Attachment): number => Number(!trueType(part));
  const suspects = distinct.sort((a, b) =>
    isUnreadable(b) - isUnreadable(a) || b.part.data.length - a.part.data.length
  );

  const groups = suspects.slice(0, MOST_SINGLE_GUESSES).map((suspect) => [suspect]);
  for (const type of ["pdf", "image"]) {
    const ofType = suspects.filter(({ part }) => part.type === type);
    for (let count = 2; count / 2 < ofType.length; count *= 2) groups.push(ofType.slice(0, count));
  }
  if (groups.every((group) => group.length < suspects.length) && suspects.length) groups.push(suspects);
  const mislabelled = all.some(({ part }) => (trueType(part) ?? part.mediaType) !== part.mediaType);
  return [...mislabelled ? [RELABEL] : [], ...groups.map(leaveOut)];
}

function leaveOut(group: readonly Attachment[]): Repair {
  const ids = new Set(group.map(({ part }) => idOf(part)));
  const names = group.map(({ part, message }) =>
    `${nameOf(part)} from ${message.toolName ? `the tool ${message.toolName}` : "the user"}`
  );
  return {
    warning: `refuses a request with ${names.join(" and ")}, so the model gets a note instead.`,
    apply: replacing((part) =>
      ids.has(idOf(part))
        ? {
          type: "text",
          text: `[You cannot see ${nameOf(part)}: your host refused it. Say so if it matters.]`,
        }
        : part
    ),
  };
}

function replacing(replace: (part: MediaPart) => Part): Repair["apply"] {
  const change = (message: Message): Message => {
    if (typeof message.content === "string") return message;
    const content = message.content.map((part) => part.type === "text" ? part : replace(part));
    // A model without vision may also refuse a list of parts.
    const texts = content.filter((part) => part.type === "text").map(({ text }) => text);
    return { ...message, content: texts.length === content.length ? texts.join("\n") : content };
  };
  return (request) => ({ ...request, messages: request.messages.map(change) });
}

function nameOf({ type, name, mediaType, data }: MediaPart): string {
  const kilobytes = Math.ceil(data.length * 0.75 / 1024);
  return `the ${type === "pdf" ? "PDF" : "image"} ${
    name ? `${JSON.stringify(name)} ` : ""
  }(${mediaType}, ${kilobytes} KB)`;
}

function trueType({ data }: MediaPart): string | undefined {
  return SIGNATURES.find(([, start]) => data.startsWith(start))?.[0];
}
