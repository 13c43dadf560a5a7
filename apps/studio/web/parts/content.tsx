import type { VNode } from "preact";
import type { Content, Part } from "../../../../mod.ts";
import { counted } from "../format.ts";
import { Icon } from "./icon.tsx";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
/** A longer text is folded. */
const MOST = { lines: 20, characters: 2000 };

/** A message as it was sent: plain text, its pictures, and the names of its other files. */
export function ContentView({ content }: { content: Content }): VNode {
  if (typeof content === "string") return <Text text={content} />;
  return (
    <>
      {content.map((part, index) => (
        <div key={index} class="part">
          <PartView part={part} />
        </div>
      ))}
    </>
  );
}

function PartView({ part }: { part: Part }): VNode {
  if (part.type === "text") return <Text text={part.text} />;
  const { mediaType, data, name } = part;
  return PICTURE.test(mediaType)
    ? <img src={`data:${mediaType};base64,${data}`} alt={name ?? "An attached image"} />
    : (
      <>
        <Icon name="attach" /> {name ?? mediaType}
      </>
    );
}

function Text({ text }: { text: string }): VNode {
  const lines = text.split("\n");
  if (lines.length <= MOST.lines && text.length <= MOST.characters) return <>{text}</>;
  return (
    <>
      {lines.slice(0, 5).join("\n").slice(0, 400)}…
      <details>
        <summary>The whole text ({counted(lines.length, "line")})</summary>
        <pre tabIndex={0}>{text}</pre>
      </details>
    </>
  );
}
