// How processes divide one provider's limits. Each in turn rewrites one record in the store, by the rules here.

/** Some of each limit. A limit that is not set is 0, and so is what any call takes of it. */
export interface Amount {
  readonly slots: number;
  readonly requests: number;
  readonly tokens: number;
}

/** What counts towards the limits by the minute, and the time at which it stops counting. */
export type Charge = readonly [until: number, requests: number, tokens: number];

/** A process that has calls in flight or waiting. */
interface Member {
  readonly id: string;
  readonly slots: number;
  /** It is taken for dead from then on. */
  readonly until: number;
  /** What its first waiting call needs. */
  readonly next?: Amount;
}

/** All times are in epoch milliseconds. */
export interface Ledger {
  /** After a 429, nothing is granted before this. */
  readonly pausedUntil: number;
  /** At most one for each second. */
  readonly charges: readonly Charge[];
  /** In the order of their turns. */
  readonly members: readonly Member[];
}

/** What a process has to say. */
export interface Report {
  readonly id: string;
  readonly slotsInUse: number;
  /** What its waiting calls need, in their order. */
  readonly waiting: Iterable<{ readonly need: Amount }>;
  /** More calls are likely to come while its grant lasts. */
  readonly wantsSpare: boolean;
  /** How far its earlier grants differ from what it used. */
  readonly corrections: readonly Charge[];
  readonly pausedUntil: number;
}

export interface Turn {
  readonly ledger: Ledger;
  /** What the process may start calls with. */
  readonly granted: Amount;
  /** The time of the charge for that. */
  readonly chargedUntil: number;
  /** Whether calls that come later may use the grant too. Where others wait, each call needs a turn of its own. */
  readonly isReusable: boolean;
}

const NOTHING: Amount = { slots: 0, requests: 0, tokens: 0 };
export const EMPTY: Ledger = { pausedUntil: 0, charges: [], members: [] };

/** How long a process may start calls on one grant, and so how late it hears of a 429 or of another's need. */
export const GRANT_MS = 200;
/** How often a process with calls in flight says that it is alive, and how long the others believe it. */
export const RENEW_MS = 3000;
const MEMBER_MS = 10_000;
const MINUTE_MS = 60_000;
/** The part of what is free that a busy process takes ahead, so that most of its calls need no write. */
const SPARE = 1 / 8;

/** Takes a process's report, and grants it what the limits and the others' turns allow. */
export function takeTurn(ledger: Ledger, report: Report, limits: Amount, now: number): Turn {
  const members = ledger.members.filter(({ until }) => until > now);
  const own = members.find(({ id }) => id === report.id);
  const others = members.filter((member) => member !== own);
  const place = own?.next ? members.indexOf(own) : others.length;
  const charges = merged([...ledger.charges, ...report.corrections], now);
  const pausedUntil = Math.max(ledger.pausedUntil, report.pausedUntil);

  // The next call of each process that is ahead in the line is set aside for it.
  const taken = total([
    { ...NOTHING, slots: report.slotsInUse },
    ...others.map(({ slots }) => ({ ...NOTHING, slots })),
    ...others.slice(0, place).map(({ next }) => next ?? NOTHING),
    ...charges.map(([, requests, tokens]) => ({ slots: 0, requests, tokens })),
  ]);
  const free = pausedUntil > now ? NOTHING : each((kind) => Math.max(0, limits[kind] - taken[kind]));
  const rivals = others.filter(({ next }) => next).length;
  const { needed, next, count } = fit(report.waiting, free, rivals, limits);
  const spare = count && !rivals && report.wantsSpare ? SPARE : 0;
  const granted = each((kind) => needed[kind] + Math.ceil(Math.max(0, free[kind] - needed[kind]) * spare));

  const slots = report.slotsInUse + granted.slots;
  const isRenewed = own !== undefined && own.until - now > MEMBER_MS - RENEW_MS / 2;
  const member = { id: report.id, slots, until: isRenewed ? own.until : now + MEMBER_MS, next };
  const chargedUntil = Math.ceil((now + GRANT_MS + MINUTE_MS) / 1000) * 1000;
  const after = {
    pausedUntil,
    charges: merged([...charges, [chargedUntil, granted.requests, granted.tokens]], now),
    // One that has had its turn goes to the back.
    members: slots || next ? others.toSpliced(count ? others.length : place, 0, member) : others,
  };
  const isReusable = !rivals && pausedUntil <= now && taken.slots <= limits.slots;
  return { ledger: after, granted, chargedUntil, isReusable };
}

/** The first waiting call where it fits, and those after it that fit an even part of what is free. */
function fit(
  waiting: Report["waiting"],
  free: Amount,
  rivals: number,
  limits: Amount,
): { needed: Amount; count: number; next?: Amount } {
  const part = each((kind) => free[kind] / (rivals + 1));
  let [needed, count] = [NOTHING, 0];
  for (const { need } of waiting) {
    // A call that is over the limit by itself goes alone, rather than never.
    const next = each((kind) => Math.min(need[kind], limits[kind]));
    if (!covers(count ? part : free, total([needed, next]))) return { needed, count, next };
    needed = total([needed, need]);
    count++;
  }
  return { needed, count };
}

/** Adds up the charges of each second, and drops those that no longer count. */
function merged(charges: readonly Charge[], now: number): Charge[] {
  const byTime = new Map<number, Charge>();
  for (const [until, requests, tokens] of charges) {
    const [, moreRequests = 0, moreTokens = 0] = byTime.get(until) ?? [];
    byTime.set(until, [until, requests + moreRequests, tokens + moreTokens]);
  }
  return [...byTime.values()].filter(([until, requests, tokens]) =>
    until > now && (requests > 0 || tokens > 0)
  );
}

export function covers(have: Amount, need: Amount): boolean {
  return need.slots <= have.slots && need.requests <= have.requests && need.tokens <= have.tokens;
}

function total(amounts: readonly Amount[]): Amount {
  return each((kind) => amounts.reduce((sum, amount) => sum + amount[kind], 0));
}

function each(make: (kind: keyof Amount) => number): Amount {
  return { slots: make("slots"), requests: make("requests"), tokens: make("tokens") };
}
