import { get, route } from "./api.ts";
import type { Member, Team } from "./wire.ts";

export async function loadTeam(): Promise<Team> {
  const list = async (kind: string): Promise<Member[]> =>
    (await get<Member[]>(kind)).map((member) => ({ ...member, path: route`${kind}/${member.name}` }));
  const [agents, workflows] = await Promise.all([list("agents"), list("workflows")]);
  return { agents, workflows };
}

export function memberOf(team: Team, name: string): Member | undefined {
  return [...team.agents, ...team.workflows].find((member) => member.name === name);
}
