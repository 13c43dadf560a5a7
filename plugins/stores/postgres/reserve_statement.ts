// Holding a call's cost in one statement saves most of its round trips, and an account is never locked while this
// process is busy elsewhere.

import type { BudgetAccount, BudgetCharge, Lease } from "../../../core/contracts/store.ts";
import { amountOf, limitOf } from "../rules.ts";
import { accountId, holdId } from "../sql/budgets.ts";
import { toColumn } from "../sql/columns.ts";
import { sql, type Statement } from "../sql/script.ts";

export function reserveStatement(
  lease: Lease,
  most: BudgetCharge,
  accounts: readonly BudgetAccount[],
): Statement {
  const wanted = JSON.stringify(accounts.map((account) => ({
    account: accountId(account),
    unit: account.unit,
    amount: amountOf(most, account.unit),
    most: limitOf(account),
  })));
  return sql`
      WITH owned AS (
        SELECT no, owner FROM troupe.runs WHERE id = ${
    toColumn(lease.runId)
  } AND owner = ${lease.owner} FOR KEY SHARE
      ), wanted AS (
        SELECT * FROM json_to_recordset(${wanted}) AS wanted (account text, unit text, amount float8, most float8)
      ), locked AS (
        SELECT * FROM troupe.accounts WHERE id = ANY (ARRAY(SELECT account FROM wanted, owned)) ORDER BY id FOR UPDATE
      ), held AS (
        INSERT INTO troupe.holds SELECT no, ${
    holdId(lease, most)
  }, account, owner, unit, amount FROM owned, wanted
        WHERE ${accounts.length} = (SELECT count(*) FROM locked JOIN wanted ON id = account WHERE charged + amount <= most)
        ON CONFLICT DO NOTHING RETURNING account, amount
      )
      UPDATE troupe.accounts SET charged = charged + amount FROM held
      WHERE id = account AND id = ANY (ARRAY(SELECT id FROM locked))`;
}
