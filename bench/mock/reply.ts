/** What the model says, before a protocol frames it: text, or a call of the tool. */
export interface Reply {
  readonly inputTokens: number;
  readonly pieces: readonly string[];
  readonly call?: { readonly id: string; readonly args: object };
}

export function outputTokens({ pieces, call }: Reply): number {
  return call ? 10 : pieces.length;
}

/** Arguments arrive in pieces, as they do from a real model. */
export function argumentPieces(args: object): string[] {
  return JSON.stringify(args).split(/(?<=[{:\d])(?!\d)/);
}

export function dataEvent(data: object): string {
  return `data: ${JSON.stringify(data)}\n\n`;
}

export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\n${dataEvent({ type, ...fields })}`;
}
