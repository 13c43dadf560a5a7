// A parser that never returns would also block a timer in its own thread.
const PATIENCE_MS = 30_000;

let timer;
self.onmessage = ({ data }) => {
  clearTimeout(timer);
  timer = setTimeout(() => {
    console.error(`No progress for ${PATIENCE_MS / 1000} seconds, since ${data}`);
    Deno.kill(Deno.pid, "SIGKILL");
  }, PATIENCE_MS);
};
