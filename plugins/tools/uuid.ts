/** From 15 October 1582, where version 1 counts from, to 1970. */
const EPOCH_GAP_MS = 12_219_292_800_000n;

export function uuid(version = 4): string {
  if (version === 4) return crypto.randomUUID();
  if (version !== 1) {
    throw new Error(`Cannot make a UUID of version ${version}. Ask for 1 or 4.`);
  }
  const ticks = ((BigInt(Date.now()) + EPOCH_GAP_MS) * 10_000n).toString(16)
    .padStart(15, "0");
  const [, , , clockSequence, node] = crypto.randomUUID().split("-");
  // The multicast bit says that the node is random, and no network card's address.
  const randomNode = (BigInt(`0x${node}`) | 1n << 40n).toString(16).padStart(12, "0");
  return [ticks.slice(7), ticks.slice(3, 7), `1${ticks.slice(0, 3)}`, clockSequence, randomNode].join("-");
}
