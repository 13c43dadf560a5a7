const REPEAT_MS = 1500;
const SAME_SPOT_PX = 6;

/**
 * Drops a click that repeats the one before, where another control has come under the pointer in between. So
 * the second half of a double click never reaches what a closing dialog or a new page uncovers.
 */
export function dropStrayClicks(): void {
  let last: { control: Element | null; x: number; y: number; time: number } | undefined;
  addEventListener("wheel", () => last = undefined, { passive: true });
  addEventListener("click", (click) => {
    // A key's click has no place.
    if (click.detail === 0) return;
    const { clientX: x, clientY: y, timeStamp: time } = click;
    const control = (click.target as Element).closest("button, a");
    const isRepeat = last && time - last.time < REPEAT_MS &&
      Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PX;
    if (isRepeat && control !== last!.control && control?.matches("button[data-acts]")) {
      click.preventDefault();
      click.stopPropagation();
    } else last = { control, x, y, time };
  }, { capture: true });
}
