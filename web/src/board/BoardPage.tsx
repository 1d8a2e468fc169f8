import "./board.css";
import { Plus, SquareKanban } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useSearchParams } from "wouter";
import { useFiles } from "../api/files";
import type { Answer } from "../api/types";
import { createSavedStore, useStore } from "../store";
import { Button, Code, Empty, Loaded, Page, SearchField, Select, usePinned, useSearch } from "../ui";
import type { Place, Team } from "./api";
import { Lanes } from "./Lanes";
import { NewTicketDialog } from "./NewTicketDialog";

const lastTeam = createSavedStore("rein.team");

export function BoardPage() {
  const query = useFiles<Answer<"/api/teams">>("/api/teams");
  const [, setParams] = useSearchParams();
  const last = useStore(lastTeam);
  const teams = query.data?.teams ?? [];
  const withId = (wanted: string) => teams.find(({ id }) => id === wanted);
  const id = usePinned("team", (withId(last) ?? teams[0])?.id);
  const team = id && (withId(id) ?? { id, roles: [] });
  if (!team || !query.data) {
    return (
      <Page title="Board">
        <Loaded query={query}>{() => <NoTeams />}</Loaded>
      </Page>
    );
  }
  const choose = (id: string) => {
    lastTeam.set(id);
    setParams({ team: id });
  };
  const ids = [...new Set([...teams.map(({ id }) => id), team.id])];
  return (
    <Board team={team} chooser={<Select label="Team" hideLabel options={ids} value={team.id} onChange={choose} />} />
  );
}

function NoTeams() {
  return (
    <div className="card">
      <Empty icon={SquareKanban} title="There are no teams yet">
        <div className="stack">
          <p>A team is a set of agents that share a board of tickets. Make one in a terminal, and it appears here.</p>
          <Code text="rein recipes scaffold-team development-team --team-id shop" />
        </div>
      </Empty>
    </div>
  );
}

function Board({ team, chooser }: { team: Team; chooser: ReactNode }) {
  const [find, setFind] = useSearch();
  const [adding, setAdding] = useState(false);
  const [touched, setTouched] = useState<Place>();
  const showMade = (ticket: Place) => {
    setFind("");
    setTouched(ticket);
  };
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      New ticket
    </Button>
  );
  const actions = (
    <>
      <SearchField label="Find a ticket" value={find} onChange={setFind} />
      {chooser}
      {add}
    </>
  );
  return (
    <Page title="Board" className="board-page" actions={actions}>
      <Lanes key={team.id} team={team} find={find} touched={touched} onTouch={setTouched} add={add} />
      {adding && <NewTicketDialog team={team} onMade={showMade} onClose={() => setAdding(false)} />}
    </Page>
  );
}
