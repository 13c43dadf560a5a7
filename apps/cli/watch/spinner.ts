import type { Terminal } from "../terminal/terminal.ts";
import { duration } from "../terminal/units.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const FRAME_MS = 100;

/** Shows what is under way on a terminal's last line, and returns the function that ends it. */
export function spin(terminal: Terminal, doing: () => string): () => void {
  if (!terminal.isLive) return () => {};
  const start = Date.now();
  let frame = 0;
  const timer = setInterval(() => {
    terminal.status(`${FRAMES[frame++ % FRAMES.length]} ${duration(Date.now() - start)} · ${doing()}`);
  }, FRAME_MS);
  return () => {
    clearInterval(timer);
    terminal.status("");
  };
}
