// An account is charged a call's whole hold at once, and settling corrects that. So a crash needs no repair.

import type { BudgetAccount, BudgetCharge, BudgetRefusal, Lease } from "../../../core/contracts/store.ts";
import { StoreError } from "../../../core/data/errors.ts";
import { ACCOUNT_SCALE, amountOf, limitOf } from "../rules.ts";
import { keyOf, toColumn, whoseKey } from "./columns.ts";
import { requireHeld } from "./journal.ts";
import { all, change, type Database, one, type Script, sql } from "./script.ts";

/** Rolls back what the accounts before were charged. */
class Refused extends StoreError {
  readonly refusal: BudgetRefusal;

  constructor(refusal: BudgetRefusal) {
    super("The budget has no room.");
    this.refusal = refusal;
  }
}

export function accountId({ unit, key }: BudgetAccount): string {
  return keyOf(unit, key);
}

export function holdId({ owner }: Lease, { id }: BudgetCharge): string {
  return keyOf(owner, id);
}

export async function reserve(
  db: Database,
  lease: Lease,
  most: BudgetCharge,
  accounts: readonly BudgetAccount[],
): Promise<BudgetRefusal | undefined> {
  const script = (): Script<undefined> => hold(lease, most, accounts);
  try {
    return await db.write(script, { again: script, shortcut: () => holdAtOnce(lease, most, accounts) });
  } catch (error) {
    if (error instanceof Refused) return error.refusal;
    throw error;
  }
}

function* hold(lease: Lease, most: BudgetCharge, accounts: readonly BudgetAccount[]): Script<undefined> {
  const call = holdId(lease, most);
  // Everyone locks accounts in one order. Of an account that is named twice, the lower limit counts.
  const ordered = accounts.map((account) => ({ id: accountId(account), account }))
    .sort((a, b) => a.id === b.id ? a.account.limit - b.account.limit : a.id < b.id ? -1 : 1);
  for (const { id, account } of ordered) {
    const [amount, limit] = [amountOf(most, account.unit), limitOf(account)];
    const added = yield* change(sql`
      INSERT INTO troupe.holds SELECT no, ${call}, ${id}, owner, ${account.unit}, ${amount} FROM troupe.runs
      WHERE id = ${toColumn(lease.runId)} AND owner = ${lease.owner} ON CONFLICT DO NOTHING`);
    if (!added) {
      yield* requireHeld(lease);
      continue;
    }
    const whose = account.user ? whoseKey(account.user) : null;
    const charged = amount <= limit && (yield* change(sql`
      INSERT INTO troupe.accounts VALUES (${id}, ${amount}, ${whose}) ON CONFLICT (id) DO UPDATE
      SET charged = accounts.charged + excluded.charged WHERE accounts.charged + excluded.charged <= ${limit}`));
    if (!charged) throw new Refused(yield* refusalOf(id, account, call));
  }
}

/** For accounts that exist and have room. */
function* holdAtOnce(
  lease: Lease,
  most: BudgetCharge,
  accounts: readonly BudgetAccount[],
): Script<undefined | "skipped"> {
  const [runId, call] = [toColumn(lease.runId), holdId(lease, most)];
  const wanted = JSON.stringify(accounts.map((account) => ({
    account: accountId(account),
    unit: account.unit,
    amount: amountOf(most, account.unit),
    most: limitOf(account),
  })));
  const charged = yield* change(sql`
    WITH owned AS (
      SELECT no, owner FROM troupe.runs WHERE id = ${runId} AND owner = ${lease.owner} FOR KEY SHARE
    ), wanted AS (
      SELECT * FROM json_to_recordset(${wanted}) AS wanted (account text, unit text, amount float8, most float8)
    ), locked AS (
      SELECT * FROM troupe.accounts WHERE id = ANY (ARRAY(SELECT account FROM wanted, owned)) ORDER BY id FOR UPDATE
    ), held AS (
      INSERT INTO troupe.holds SELECT no, ${call}, account, owner, unit, amount FROM owned, wanted
      WHERE ${accounts.length} = (SELECT count(*) FROM locked JOIN wanted ON id = account WHERE charged + amount <= most)
      ON CONFLICT DO NOTHING RETURNING account, amount
    )
    UPDATE troupe.accounts SET charged = charged + amount FROM held
    WHERE id = account AND id = ANY (ARRAY(SELECT id FROM locked))`);
  return charged ? undefined : "skipped";
}

function* refusalOf(id: string, account: BudgetAccount, call: string): Script<BudgetRefusal> {
  const { charged, held } = (yield* one<{ charged: number; held: number }>(sql`
    SELECT coalesce((SELECT charged FROM troupe.accounts WHERE id = ${id}), 0) AS charged,
      coalesce(sum(amount), 0) AS held
    FROM troupe.holds CROSS JOIN troupe.runs
    WHERE account = ${id} AND holds.id <> ${call}
      AND no = run AND runs.owner = holds.owner AND expires_at > troupe.clock()`))!;
  const scale = ACCOUNT_SCALE[account.unit];
  return { account, spent: (charged - held) / scale, held: held / scale };
}

export function* settle(lease: Lease, charges: readonly BudgetCharge[]): Script<void> {
  const corrections = new Map<string, number>();
  for (const used of charges) {
    const holds = yield* all<{ account: string; unit: BudgetAccount["unit"]; amount: number }>(sql`
      DELETE FROM troupe.holds
      WHERE run = (SELECT no FROM troupe.runs WHERE id = ${toColumn(lease.runId)}) AND id = ${
      holdId(lease, used)
    }
      RETURNING account, unit, amount`);
    for (const { account, unit, amount } of holds) {
      corrections.set(account, (corrections.get(account) ?? 0) + amountOf(used, unit) - amount);
    }
  }
  for (const id of [...corrections.keys()].sort()) {
    yield sql`UPDATE troupe.accounts SET charged = charged + ${corrections.get(id)!} WHERE id = ${id}`;
  }
}
