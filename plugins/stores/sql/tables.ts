/** The tables of format 1, given a database's own way to declare a rising primary key. */
export function firstTables(risingKey: string): string {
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
      background smallint NOT NULL,
      owner text,
      expires_at bigint NOT NULL,
      attempts integer NOT NULL,
      letters integer NOT NULL,
      result text
    );
    CREATE INDEX runs_by_status ON troupe.runs (status, no);
    CREATE UNIQUE INDEX one_active_run_a_session ON troupe.runs (session)
      WHERE session IS NOT NULL AND status IN ('pending', 'running', 'waiting');

    CREATE TABLE troupe.journal (
      run bigint NOT NULL REFERENCES troupe.runs ON DELETE CASCADE,
      first_seq bigint NOT NULL,
      last_seq bigint NOT NULL,
      entries text NOT NULL,
      PRIMARY KEY (run, first_seq)
    );

    CREATE TABLE troupe.letters (
      run bigint NOT NULL REFERENCES troupe.runs ON DELETE CASCADE,
      id text NOT NULL,
      place integer NOT NULL,
      letter text NOT NULL,
      PRIMARY KEY (run, id)
    );

    CREATE TABLE troupe.sessions (
      no ${risingKey},
      session text NOT NULL UNIQUE,
      record text NOT NULL
    );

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
      UNIQUE (scope, id)
    );`;
}
