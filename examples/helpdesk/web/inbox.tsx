import { useEffect, useState } from "react";
import { api } from "./api.ts";

interface Run {
  run_id: string;
  user_id: string;
  message: string;
  waiting: { id: string; kind: string; arguments: { id: string; amount: number } }[];
}

/** The server lists only the runs of the manager's own tenant. */
export function Inbox() {
  const [runs, setRuns] = useState<Run[]>();
  const [error, setError] = useState("");

  async function load() {
    setRuns((await (await api("/runs?status=waiting")).json()).runs);
  }

  async function answer(run: Run, waitId: string, body: object) {
    const response = await api(`/runs/${run.run_id}/approvals/${waitId}`, body);
    setError(response.ok ? "" : (await response.json()).detail);
    await load();
  }

  useEffect(() => {
    load();
    const timer = setInterval(load, 2000);
    return () => clearInterval(timer);
  }, []);

  const refunds = runs?.flatMap((run) =>
    run.waiting.filter(({ kind }) => kind === "approval").map((wait) => ({ run, wait }))
  );
  return (
    <main>
      <h2>Refunds to approve</h2>
      {refunds?.length === 0 && <p>Nothing is waiting.</p>}
      {refunds?.map(({ run, wait }) => (
        <article key={run.run_id + wait.id}>
          <p>
            <b>{run.user_id}</b>, order {wait.arguments.id}: <q>{run.message}</q>
          </p>
          <form
            action={(form) =>
              answer(run, wait.id, { arguments: { ...wait.arguments, amount: Number(form.get("amount")) } })}
          >
            <input
              name="amount"
              aria-label="Amount"
              type="number"
              min="1"
              defaultValue={wait.arguments.amount}
              required
            />
            <button type="submit">Approve</button>
            <button type="button" onClick={() => answer(run, wait.id, { approved: false })}>Decline</button>
          </form>
        </article>
      ))}
      {error && <p role="alert">{error}</p>}
    </main>
  );
}
