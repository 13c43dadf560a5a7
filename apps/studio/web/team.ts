import { get, route } from "./api.ts";

/** An agent or a workflow. */
export interface Member {
  readonly name: string;
  /** Where the server describes it, such as `agents/writer`. */
  readonly path: string;
  readonly description?: string;
  readonly provider?: string | null;
  readonly modelName?: string | null;
}

export interface Team {
  readonly agents: readonly Member[];
  readonly workflows: readonly Member[];
}

export async function loadTeam(): Promise<Team> {
  const list = async (kind: string): Promise<Member[]> =>
    (await get<Member[]>(kind)).map((member) => ({ ...member, path: route`${kind}/${member.name}` }));
  const [agents, workflows] = await Promise.all([list("agents"), list("workflows")]);
  return { agents, workflows };
}

export function membersOf(team: Team | undefined): Member[] {
  return team ? [...team.workflows, ...team.agents] : [];
}

export function memberOf(team: Team | undefined, name: string): Member | undefined {
  return membersOf(team).find((member) => member.name === name);
}
