import "./board.css";
import { Plus, SquareKanban } from "lucide-react";
import { useState, type ReactNode } from "react";
import { useSearchParams } from "wouter";
import { asError } from "../api/client";
import { postChange } from "../api/events";
import { useFiles } from "../api/files";
import type { Answer } from "../api/types";
import { createSavedStore, useStore } from "../store";
import { Button, Code, Empty, ErrorNotice, Loaded, Page, Select, TextField, toast, useTitle } from "../ui";
import { lanes, nameOf, ticketRoute, ticketsRoute } from "./api";
import type { LaneLook, LanePage, Team, Ticket } from "./api";
import { NewTicketDialog, TicketDialog } from "./dialogs";
import { Lane, pageSize, type Handling } from "./Lane";

const lastTeam = createSavedStore("rein.team");

export function BoardPage() {
  const query = useFiles<Answer<"/api/teams">>("/api/teams");
  const [params, setParams] = useSearchParams();
  const last = useStore(lastTeam);
  const teams = query.data?.teams ?? [];
  const withId = (wanted: string) => teams.find(({ id }) => id === wanted);
  const asked = params.get("team");
  const team = asked ? (withId(asked) ?? { id: asked, roles: [] }) : (withId(last) ?? teams[0]);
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
    <div className="page board-page">
      <Board team={team} chooser={<Select label="Team" hideLabel options={ids} value={team.id} onChange={choose} />} />
    </div>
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
  useTitle("Board");
  const [find, setFind] = useState("");
  const [adding, setAdding] = useState(false);
  const [touched, setTouched] = useState("");
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
      New ticket
    </Button>
  );
  return (
    <>
      <header className="page-head">
        <h1 className="grow">Board</h1>
        <TextField label="Find" hideLabel type="search" placeholder="Find a ticket" value={find} onChange={setFind} />
        {chooser}
        {add}
      </header>
      <Lanes key={team.id} team={team} find={find} touched={touched} onTouch={setTouched} add={add} />
      {adding && <NewTicketDialog team={team} onMade={setTouched} onClose={() => setAdding(false)} />}
    </>
  );
}

interface LanesProps {
  team: Team;
  find: string;
  /** The ticket that was last moved or made, which is shown even if its place is on another page. */
  touched: string;
  onTouch: (id: string) => void;
  add: ReactNode;
}

function Lanes({ team, find, touched, onTouch, add }: LanesProps) {
  const [offsets, setOffsets] = useState<Record<string, string>>({});
  const [opened, open] = useState<Ticket>();
  const [dragged, drag] = useState<Ticket>();
  const [said, say] = useState("");
  const search = new URLSearchParams({ limit: String(pageSize), find, with: touched, ...offsets });
  const query = useFiles<Answer<"/api/teams/{team}/tickets">>(`${ticketsRoute(team.id)}?${search}`);

  const move = (ticket: Ticket, to: LaneLook) => {
    onTouch(ticket.id);
    postChange(`${ticketRoute(team.id, ticket.id)}/move`, { to: to.value }).then(
      () => say(`Moved ${nameOf(ticket)} to ${to.label}`),
      (error) => toast(`${nameOf(ticket)} was not moved: ${asError(error).message}`, "bad"),
    );
  };
  const handling: Handling = { touched, dragged, drag, open, move };
  const lane = (look: LaneLook, page?: LanePage) =>
    page && (
      <Lane
        key={look.value}
        look={look}
        page={page}
        handling={handling}
        offset={Number(offsets[look.value] ?? 0)}
        onPage={(offset) => setOffsets((last) => ({ ...last, [look.value]: String(offset) }))}
      />
    );
  return (
    <>
      <Loaded query={query}>
        {(board) =>
          !find && board.lanes.every(({ total }) => total === 0) ? (
            <div className="card">
              <Empty icon={SquareKanban} title={`${team.id} has no tickets yet`} actions={add}>
                Say what is wanted. It becomes a ticket in the backlog, where its owner's next turn finds it.
              </Empty>
            </div>
          ) : (
            <>
              <ErrorNotice error={query.error} />
              <div className="lanes">{lanes.map((look, i) => lane(look, board.lanes[i]))}</div>
              <p id="board-keys" className="muted small">
                Drag a ticket to another lane, or move it with Shift and ← or →. The arrow keys go from one ticket to
                another.
              </p>
            </>
          )
        }
      </Loaded>
      <p className="unseen" aria-live="polite">
        {said}
      </p>
      {opened && <TicketDialog team={team} ticket={opened} onMove={move} onClose={() => open(undefined)} />}
    </>
  );
}
