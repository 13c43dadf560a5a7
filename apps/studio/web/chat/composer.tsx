import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { isUnconfirmed, randomId } from "../api.ts";
import { POLL_MS, useAction, useStored } from "../hooks.ts";
import { parseObject } from "../json.ts";
import { Icon } from "../parts/icon.tsx";
import { TextArea } from "../parts/inputs.tsx";
import { Problem } from "../parts/notices.tsx";
import { readAttachments } from "./attachment.ts";

export interface Draft {
  readonly message: string;
  readonly variables: object;
  readonly attachments: readonly object[];
  /** The server counts a draft with one key once, however often it is sent. */
  readonly key: string;
}

/** A message on its way. */
interface Sending {
  readonly message: string;
  readonly files: readonly File[];
  deliver(): Promise<string | void>;
}

/** Where a message goes. */
export interface Sender {
  placeholder: string;
  /** Only a new run takes variables and attachments. */
  startsRun?: boolean;
  /** A workflow can run on its variables alone. */
  mayBeEmpty?: boolean;
  /** It may resolve to a receipt to show. */
  onSend(draft: Draft): Promise<string | void>;
}

/** The tab keeps what is typed under `draftName`, which must not change while the composer lives. */
export function Composer(
  { draftName, placeholder, startsRun, mayBeEmpty, onSend }: Sender & { draftName: string },
): VNode {
  const [message, setMessage] = useStored(sessionStorage, `troupe.draft.${draftName}`, "");
  const [variables, setVariables] = useStored(sessionStorage, `troupe.variables.${draftName}`, "");
  const [files, setFiles] = useState<readonly File[]>([]);
  const [receipt, setReceipt] = useState<string | void>(undefined);
  const { attempt, busy, error } = useAction();
  const box = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const isBlank = message.trim() === "" && !(startsRun && files.length);
  // A message that got no reply may have arrived. So it goes again as it was, and to where it went.
  const [unconfirmed, setUnconfirmed] = useState<Sending | undefined>(undefined);
  const isUnsure = unconfirmed?.message === message && unconfirmed.files === files;
  useEffect(() => {
    if (!isUnsure || busy) return;
    const timer = setTimeout(() => attempt(send), POLL_MS);
    return () => clearTimeout(timer);
  }, [isUnsure, busy]);

  async function prepare(): Promise<Sending> {
    const extras = startsRun
      ? { variables: parseObject(variables, "The variables"), attachments: await readAttachments(files) }
      : { variables: {}, attachments: [] };
    const draft = { message, ...extras, key: randomId() };
    return { message, files, deliver: () => onSend(draft) };
  }
  async function send(): Promise<void> {
    const sending = isUnsure ? unconfirmed : await prepare();
    try {
      setReceipt(await sending.deliver());
    } catch (error) {
      setUnconfirmed(isUnconfirmed(error) ? sending : undefined);
      throw error;
    }
    setUnconfirmed(undefined);
    if (!box.current || box.current.value === message) setMessage("");
    if (startsRun || isUnsure) setFiles([]);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!isBlank) attempt(send);
  }
  function attach({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    setFiles([...files, ...input.files!]);
    input.value = "";
  }

  return (
    <div class="composer">
      {isUnsure
        ? (
          <p class="caution" role="alert">
            {error?.message}
            {"\n"}This message is sent again until the server confirms it, and counts once.
          </p>
        )
        : !isUnconfirmed(error) && <Problem error={error} />}
      {receipt && !startsRun && <p class="quiet" aria-live="polite">{receipt}</p>}
      {files.length > 0 && (
        <p class="tags">
          {files.map((file, index) => (
            <button
              key={index}
              type="button"
              aria-label={`Remove ${file.name}`}
              onClick={() => setFiles(files.toSpliced(index, 1))}
            >
              {file.name}
              <Icon name="failed" />
            </button>
          ))}
        </p>
      )}
      <div class="entry">
        <textarea
          ref={box}
          aria-label="Message"
          placeholder={placeholder}
          rows={1}
          value={message}
          onInput={(event) => setMessage(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
        <input ref={picker} type="file" multiple hidden onChange={attach} />
        <button
          type="button"
          class="plain"
          aria-label="Attach files"
          disabled={!startsRun}
          onClick={() => picker.current!.click()}
        >
          <Icon name="attach" />
        </button>
        <button
          type="button"
          class="primary"
          aria-label="Send"
          disabled={busy || isBlank && !mayBeEmpty}
          onClick={(click) => click.detail < 2 && attempt(send)}
        >
          <Icon name="send" />
        </button>
      </div>
      <details style={{ visibility: startsRun ? "visible" : "hidden" }}>
        <summary>Start with variables{variables.trim() && " (set)"}</summary>
        <TextArea
          label="Variables as JSON"
          placeholder='{"topic": "tides"}'
          value={variables}
          onChange={setVariables}
        />
      </details>
    </div>
  );
}
