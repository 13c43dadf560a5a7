import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SelectedRuns } from "../../../../mod.ts";
import { client, post, route } from "../api.ts";
import { counted, shortId } from "../format.ts";
import { useAction, useLoaded } from "../hooks.ts";
import { Action } from "../parts/button.tsx";
import { Dialog } from "../parts/dialog.tsx";
import { anyOf, DayFilters, filtersIn, SelectFilter, TextFilter } from "../parts/filter.tsx";
import { Problem } from "../parts/notices.tsx";
import { membersOf, type Team } from "../team.ts";

const MOST_LISTED = 20;

/** The codes with which the newest failed runs have failed. */
async function loadCodes(): Promise<Set<string>> {
  return new Set(
    (await client.runs.list({ status: "failed", limit: 100 })).flatMap(({ error }) => error?.code ?? []),
  );
}

/** It says which runs the filters find, and asks before it resumes them. */
export function ResumeMany({ query, team }: { query: URLSearchParams; team?: Team }): VNode {
  const { value: codes = [] } = useLoaded("codes", loadCodes);
  const { attempt, busy, error } = useAction();
  const [found, setFound] = useState<SelectedRuns | undefined>(undefined);
  const [taken, setTaken] = useState<SelectedRuns | undefined>(undefined);
  const { since, until } = filtersIn(query);
  const tenant = query.get("tenant");
  const given = {
    code: query.get("code"),
    name: query.get("name"),
    labels: tenant && { tenant },
    since,
    until,
  };
  const filters = {
    status: "failed",
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value)),
  };
  async function find(): Promise<SelectedRuns> {
    const selected = await post<SelectedRuns>("runs/resume", { ...filters, dryRun: true });
    setFound(selected);
    return selected;
  }
  /** The server goes by the filters, which may by now find runs that the person has not been told of. */
  async function resume(): Promise<void> {
    const told = new Set(found!.runIds);
    if ((await find()).runIds.some((runId) => !told.has(runId))) {
      throw new Error("More runs have failed meanwhile, so none was resumed. Look again.");
    }
    setTaken(await post("runs/resume", filters));
  }

  return (
    <>
      <div class="filters" role="search">
        <SelectFilter query={query} name="code" label="Failure" options={anyOf("Any failure", codes)} />
        <SelectFilter
          query={query}
          name="name"
          label="Name"
          options={anyOf("Any name", membersOf(team).map(({ name }) => name))}
        />
        <TextFilter query={query} name="tenant" label="Tenant" hint="The whole name" />
        <DayFilters query={query} />
        <Action icon="play" isOff={busy} onPress={() => attempt(find)}>Find and resume</Action>
      </div>
      <Problem error={error} />
      <div aria-live="polite">
        {taken && <p>Resumed {counted(taken.runIds.length, "run")}.</p>}
        {taken?.skipped?.map(({ runId, reason }) => (
          <p key={runId} class="caution">
            <Link runId={runId} /> was skipped. {reason}
          </p>
        ))}
      </div>
      {found && (
        <Dialog
          title={`${counted(found.runIds.length, "failed run")} found`}
          actions={found.runIds.length ? { [`Resume ${counted(found.runIds.length, "run")}`]: resume } : {}}
          onClose={() => setFound(undefined)}
        >
          {found.runIds.length > 0 && (
            <p>Workers carry each on from where it failed. Work that may have acted waits in doubt.</p>
          )}
          <p class="tags">
            {found.runIds.slice(0, MOST_LISTED).map((runId) => <Link key={runId} runId={runId} />)}
            {found.runIds.length > MOST_LISTED && `and ${found.runIds.length - MOST_LISTED} more`}
          </p>
        </Dialog>
      )}
    </>
  );
}

function Link({ runId }: { runId: string }): VNode {
  return (
    <a href={route`#/runs/${runId}`}>
      <code>{shortId(runId)}</code>
    </a>
  );
}
