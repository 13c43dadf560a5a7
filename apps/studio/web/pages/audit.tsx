import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AuditEntry } from "../../../../mod.ts";
import { AUDIT_ACTIONS } from "../../../audit.ts";
import { get, route } from "../api.ts";
import { EraseDialog } from "../audit/erase.tsx";
import { formatTime, reveal, shortId } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import {
  anyOf,
  DayFilters,
  filtersIn,
  LabelFilter,
  SelectFilter,
  TextFilter,
  UserFilter,
} from "../parts/filter.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty, Refusal } from "../parts/notices.tsx";
import { Owner } from "../parts/owner.tsx";
import { Pager } from "../parts/pager.tsx";
import { type Column, Table } from "../parts/table.tsx";

const COLUMNS: readonly Column<AuditEntry>[] = [
  { title: "Time", cell: ({ time }) => formatTime(time) },
  { title: "Who", cell: ({ by }) => by === null ? <span class="quiet">Not named</span> : reveal(by) },
  {
    title: "What",
    cell: ({ action, tool }) => (
      <>
        {action} <code>{tool}</code>
      </>
    ),
  },
  {
    title: "Run",
    cell: ({ runId, name }) =>
      runId && (
        <a href={route`#/runs/${runId}`}>
          {name} <code>{shortId(runId)}</code>
        </a>
      ),
  },
  {
    title: "Whose",
    cell: (entry) => (
      <span class="tags">
        <Owner run={entry} />
      </span>
    ),
  },
];

export function AuditPage({ query }: { query: URLSearchParams }): VNode {
  const filters = {
    ...filtersIn(query),
    action: query.get("action"),
    by: query.get("by"),
    runId: query.get("run_id"),
    after: query.getAll("after").at(-1),
  };
  const load = (): Promise<{ entries: AuditEntry[]; next: string | null }> => get("audit", filters);
  const { value: page, error } = useLoaded(`${query}`, load, true);
  const [isErasing, setErasing] = useState(false);
  return (
    <section class="page">
      <header class="toolbar">
        <h1 class="grow">Audit</h1>
        <button type="button" onClick={() => setErasing(true)}>
          <Icon name="deleted" />Erase a user
        </button>
        <Pager query={query} next={page?.next} />
      </header>
      <div class="filters" role="search">
        <SelectFilter
          query={query}
          name="action"
          label="Action"
          options={anyOf("Any action", AUDIT_ACTIONS)}
        />
        <TextFilter query={query} name="by" label="Done by" hint="The whole name" />
        <TextFilter query={query} name="run_id" label="Run" hint="The whole id" />
        <UserFilter query={query} />
        <LabelFilter query={query} />
        <DayFilters query={query} />
      </div>
      <Refusal error={error} />
      {page && (page.entries.length ? <Table label="Audit" columns={COLUMNS} rows={page.entries} /> : (
        <Empty
          icon="audit"
          title={query.size ? "No entry fits these filters" : "Nothing has been recorded"}
        >
          The audit says who answered, forked, undid, exported or erased what.
        </Empty>
      ))}
      {isErasing && <EraseDialog onClose={() => setErasing(false)} />}
    </section>
  );
}
