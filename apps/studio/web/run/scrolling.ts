const NEAR_END_PX = 40;
const CARD = ".approval";
const OPEN_CARD = ".approval[data-settled=false]";

/** Tells whether the reader of a frame that grows is at its end. */
export class Following {
  isOn = true;
  /** Where the frame was last scrolled to. */
  top = 0;

  /** Growth moves the end away too, so only a move upward stops the following. */
  noteScroll({ scrollHeight, scrollTop, clientHeight }: Element): void {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.isOn = true;
    else if (scrollTop < this.top) this.isOn = false;
    this.top = scrollTop;
  }
}

/** The card under the pointer, where it was in the transcript, and the cards that were open beside it. */
interface Hold {
  readonly card: HTMLElement;
  readonly open: readonly Element[];
  offset: number;
}

/**
 * Scrolls a transcript. It follows the end, unless the reader has scrolled up. Once the mouse is on a card,
 * it keeps that card still instead, until the mouse leaves the transcript or the cards are all answered.
 */
export class Scrolling {
  readonly following: Following = new Following();
  readonly #frame: HTMLElement;
  /** Makes room to scroll into, where the transcript is shorter than its frame. */
  readonly #spacer: HTMLElement;
  #hold?: Hold;

  constructor(frame: HTMLElement, spacer: HTMLElement) {
    this.#frame = frame;
    this.#spacer = spacer;
  }

  /** Call it whenever the content may have changed. */
  adjust(): void {
    const [frame, hold] = [this.#frame, this.#hold];
    const isHeld = hold?.card.isConnected && hold.open.some((card) => card.matches(OPEN_CARD));
    if (!hold || !isHeld) {
      this.#spacer.style.height = "";
      if (this.following.isOn) frame.scrollTop = frame.scrollHeight;
      return;
    }
    const shift = hold.card.offsetTop - hold.offset;
    if (!shift) return;
    hold.offset += shift;
    const top = frame.scrollTop + shift;
    this.#spacer.style.height = `${top + frame.clientHeight}px`;
    this.following.top = frame.scrollTop = top;
  }

  /** Takes what the mouse is on, or null once it has left. */
  pointAt(target: Element | null): void {
    const card = target?.closest<HTMLElement>(CARD);
    // Between two cards, the pointer is on its way to the second, so the first stays held.
    if (target && !card || !target && !this.#hold) return;
    this.#hold = card
      ? { card, offset: card.offsetTop, open: [...this.#frame.querySelectorAll(OPEN_CARD)] }
      : undefined;
    // The browser's own anchoring would make up for the same shift a second time.
    this.#frame.style.overflowAnchor = card ? "none" : "";
    if (!card) this.adjust();
  }
}
