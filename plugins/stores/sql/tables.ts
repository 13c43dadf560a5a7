import { randomInt } from "node:crypto";

/** The number of these tables' format. A store says which it has, and ../upgrade/ knows the earlier ones. */
export const FORMAT = 3;

/** An index holds only so much of a text. A bare quote, which no column has, stands for null. */
export const INDEXED_LENGTH = 200;
export const USER_PREFIX = `coalesce(substr(user_id, 1, ${INDEXED_LENGTH}), '"')`;
export const NAME_PREFIX = `substr(name, 1, ${INDEXED_LENGTH})`;

/** The expression leaves the planner no index but the queue's own. */
export const IS_PENDING = "status || '' = 'pending'";
export const QUEUE_INDEX =
  `CREATE INDEX runs_in_queue ON troupe.runs (held_by, lane, begun DESC, no) WHERE ${IS_PENDING}`;

/** The tables of a new store, given a database's own way to declare a rising primary key. */
export function tables(risingKey: string): string {
  const run = "run bigint NOT NULL REFERENCES troupe.runs ON DELETE CASCADE";
  return `
    CREATE TABLE troupe.runs (
      no ${risingKey},
      id text NOT NULL UNIQUE,
      name text NOT NULL,
      user_id text,
      session_id text,
      session text,
      created_at text NOT NULL,
      updated_at bigint NOT NULL,
      status text NOT NULL,
      version bigint NOT NULL,
      background smallint NOT NULL,
      owner text,
      expires_at bigint NOT NULL,
      attempts integer NOT NULL,
      commands integer NOT NULL,
      lane text NOT NULL,
      begun smallint NOT NULL,
      held_by text NOT NULL DEFAULT '',
      tenant text,
      parked_on text,
      labels text,
      details text,
      needs_person smallint NOT NULL DEFAULT 0,
      result text
    );
    CREATE INDEX runs_by_status ON troupe.runs (status, no);
    CREATE UNIQUE INDEX one_active_run_a_session ON troupe.runs (session)
      WHERE session IS NOT NULL AND status IN ('pending', 'running', 'waiting');
    CREATE INDEX runs_by_user ON troupe.runs (${USER_PREFIX}, no);
    CREATE INDEX runs_by_name ON troupe.runs (${NAME_PREFIX}, no);
    CREATE INDEX runs_by_time ON troupe.runs (created_at, no);
    CREATE INDEX runs_by_session ON troupe.runs (session, no) WHERE session IS NOT NULL;
    CREATE INDEX runs_for_people ON troupe.runs (no) WHERE needs_person = 1;
    ${QUEUE_INDEX};

    CREATE TABLE troupe.run_ids (id text PRIMARY KEY, ${run});
    CREATE INDEX ids_by_run ON troupe.run_ids (run);
    CREATE TABLE troupe.run_labels (${run}, label text NOT NULL, PRIMARY KEY (run, label));
    CREATE INDEX runs_by_label ON troupe.run_labels (label, run);

    CREATE TABLE troupe.journal (
      ${run},
      first_seq bigint NOT NULL,
      last_seq bigint NOT NULL,
      entries text NOT NULL,
      PRIMARY KEY (run, first_seq)
    );

    CREATE TABLE troupe.commands (
      ${run},
      id text NOT NULL,
      place integer NOT NULL,
      command text NOT NULL,
      PRIMARY KEY (run, id)
    );
    CREATE INDEX commands_by_place ON troupe.commands (run, place);

    CREATE TABLE troupe.sessions (
      no ${risingKey},
      session text NOT NULL UNIQUE,
      user_key text,
      tenant text,
      place text,
      summary text,
      record text NOT NULL
    );
    CREATE INDEX sessions_by_user ON troupe.sessions (user_key, place);
    CREATE INDEX sessions_by_tenant ON troupe.sessions (tenant, place);
    CREATE INDEX sessions_by_time ON troupe.sessions (place);
    CREATE INDEX tenants_by_user ON troupe.sessions (user_key, tenant) WHERE tenant IS NOT NULL;

    CREATE TABLE troupe.transcripts (
      no ${risingKey},
      session text NOT NULL REFERENCES troupe.sessions (session) ON DELETE CASCADE,
      run_id text NOT NULL,
      messages text NOT NULL,
      UNIQUE (session, run_id)
    );

    CREATE TABLE troupe.memories (
      no ${risingKey},
      scope text NOT NULL,
      id text NOT NULL,
      text text NOT NULL,
      terms text NOT NULL,
      created_at text NOT NULL,
      untrusted text,
      whose text,
      UNIQUE (scope, id)
    );

    CREATE TABLE troupe.timers (
      ${run},
      id text NOT NULL,
      name text NOT NULL,
      due_at bigint NOT NULL,
      attempts integer NOT NULL,
      PRIMARY KEY (run, id)
    );
    CREATE INDEX timers_by_time ON troupe.timers (due_at);
    CREATE TABLE troupe.cursors (id text PRIMARY KEY, value text NOT NULL, keep_until bigint, whose text);

    CREATE TABLE troupe.messages (id text PRIMARY KEY, body text NOT NULL);
    CREATE TABLE troupe.lists (
      id text PRIMARY KEY,
      parent text REFERENCES troupe.lists DEFERRABLE INITIALLY DEFERRED,
      message text NOT NULL REFERENCES troupe.messages DEFERRABLE INITIALLY DEFERRED
    );
    CREATE INDEX lists_by_parent ON troupe.lists (parent);
    CREATE INDEX lists_by_message ON troupe.lists (message);
    CREATE TABLE troupe.list_uses (
      no ${risingKey},
      list text NOT NULL REFERENCES troupe.lists,
      run bigint REFERENCES troupe.runs ON DELETE SET NULL,
      session text REFERENCES troupe.sessions (session) ON DELETE SET NULL,
      part text
    );
    CREATE INDEX uses_by_list ON troupe.list_uses (list);
    CREATE INDEX uses_by_run ON troupe.list_uses (run) WHERE run IS NOT NULL;
    CREATE INDEX uses_by_session ON troupe.list_uses (session, part) WHERE session IS NOT NULL;
    CREATE INDEX ended_uses ON troupe.list_uses (no) WHERE run IS NULL AND session IS NULL;

    CREATE TABLE troupe.usage_log (no ${risingKey}, user_id text, name text NOT NULL, labels text, calls text NOT NULL);
    CREATE TABLE troupe.usage (
      id text PRIMARY KEY,
      rollup_key text NOT NULL,
      subject text NOT NULL,
      day text NOT NULL,
      user_id text,
      name text NOT NULL,
      model text NOT NULL,
      labels text NOT NULL,
      calls double precision NOT NULL,
      unpriced double precision NOT NULL,
      input_tokens double precision NOT NULL,
      output_tokens double precision NOT NULL,
      cost double precision NOT NULL
    );
    CREATE INDEX usage_by_subject ON troupe.usage (rollup_key, subject, day);
    CREATE TABLE troupe.marks (name text PRIMARY KEY, value bigint NOT NULL);
    INSERT INTO troupe.marks VALUES ('folds', 0), ('origin', ${randomInt(2 ** 47)});

    CREATE TABLE troupe.accounts (id text PRIMARY KEY, charged double precision NOT NULL, whose text);
    CREATE TABLE troupe.holds (
      ${run},
      id text NOT NULL,
      account text NOT NULL,
      owner text NOT NULL,
      unit text NOT NULL,
      amount double precision NOT NULL,
      PRIMARY KEY (run, id, account)
    );
    ${auditTable(risingKey)}`;
}

export function auditTable(risingKey: string): string {
  return `
    CREATE TABLE troupe.audit (
      no ${risingKey},
      id text NOT NULL UNIQUE,
      time text NOT NULL,
      action text NOT NULL,
      actor text,
      run_id text,
      tool text,
      name text,
      user_id text,
      tenant text,
      labels text NOT NULL
    );
    CREATE INDEX audit_by_run ON troupe.audit (run_id, no);
    CREATE INDEX audit_by_tenant ON troupe.audit (tenant, no);`;
}
