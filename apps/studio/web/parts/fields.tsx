import { Fragment, type VNode } from "preact";
import { reveal, textOfJson } from "../format.ts";

/** Arguments or variables, one to a row, with nothing cut or hidden. */
export function Fields({ values }: { values: object }): VNode {
  const rows = Object.entries(values).map(([name, value]) => (
    <Fragment key={name}>
      <dt>{reveal(name)}</dt>
      <dd class={typeof value}>
        {reveal(textOfJson(value, 2))}
      </dd>
    </Fragment>
  ));
  return rows.length ? <dl class="fields">{rows}</dl> : <p class="quiet">No arguments.</p>;
}
