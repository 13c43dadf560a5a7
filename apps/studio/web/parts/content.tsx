import type { VNode } from "preact";
import type { WireContent } from "../wire.ts";
import { Icon } from "./icon.tsx";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;

/** A message as it was sent: plain text, its pictures, and the names of its other files. */
export function ContentView({ content }: { content: WireContent }): VNode {
  if (typeof content === "string") return <>{content}</>;
  return (
    <>
      {content.map((part, index) => (
        <span key={index} class="part">
          {part.type === "text" ? part.text : PICTURE.test(part.media_type)
            ? (
              <img
                src={`data:${part.media_type};base64,${part.data}`}
                alt={part.name ?? "An attached image"}
              />
            )
            : (
              <>
                <Icon name="attach" /> {part.name ?? part.media_type}
              </>
            )}
        </span>
      ))}
    </>
  );
}
