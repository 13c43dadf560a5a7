// PostgreSQL can change several tables in one statement. That saves a step most of its round trips, and an
// account is never locked while this process is busy elsewhere.

import { amountOf, limitOf } from "../rules.ts";
import { accountId, holdId } from "../sql/budgets.ts";
import { toColumn } from "../sql/columns.ts";
import { insertion } from "../sql/journal.ts";
import { join, type Shortcuts, sql, type Statement } from "../sql/script.ts";

export const shortcuts: Shortcuts = {
  append(lease, entries, usage, used): Statement {
    const parts = [join(["added AS (", insertion(lease, entries), "RETURNING run)"])];
    if (usage.length) {
      parts.push(sql`logged AS (
        INSERT INTO troupe.usage_log (user_id, name, labels, calls)
        SELECT user_id, name, labels, ${
        JSON.stringify(usage)
      } FROM troupe.runs WHERE no = (SELECT run FROM added))`);
    }
    if (used) {
      parts.push(sql`settled AS (
        DELETE FROM troupe.holds WHERE run = (SELECT run FROM added) AND id = ${
        holdId(lease, used)
      } RETURNING *
      ), locked AS (
        SELECT id FROM troupe.accounts WHERE id = ANY (ARRAY(SELECT account FROM settled)) ORDER BY id FOR UPDATE
      ), corrected AS (
        UPDATE troupe.accounts SET charged = charged - amount +
          CASE unit WHEN 'tokens' THEN ${amountOf(used, "tokens")}::float8 ELSE ${
        amountOf(used, "costUsd")
      } END
        FROM settled WHERE accounts.id = account AND accounts.id = ANY (ARRAY(SELECT id FROM locked)))`);
    }
    return join(["WITH", join(parts, ", "), "SELECT 1 FROM added"]);
  },

  reserve(lease, most, accounts): Statement {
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
  },
};
