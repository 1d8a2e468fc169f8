import { SearchX, SquareKanban } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Empty, ErrorNotice, Loaded } from "../ui";
import { StartDialog } from "../work/StartDialog";
import { labelOf, lanes, nameOf, refOf, type LaneLook, type LanePage, type Place, type Team, type Ticket } from "./api";
import { Lane, pageSize, type Handling } from "./Lane";
import { TicketDialog } from "./TicketDialog";
import { useTickets, type Change } from "./useTickets";

interface LanesProps {
  team: Team;
  find: string;
  /** The ticket that was last moved or made, which is shown even if its place is on another page. */
  touched?: Place;
  onTouch: (ticket: Place) => void;
  add: ReactNode;
}

export function Lanes({ team, find, touched, onTouch, add }: LanesProps) {
  // Pages belong to the search that they were turned in.
  const [paged, setPaged] = useState<{ find: string; offsets: Record<string, string> }>({ find, offsets: {} });
  if (paged.find !== find) setPaged({ find, offsets: {} });
  const { offsets } = paged;
  const [opened, open] = useState<Ticket>();
  const [starting, start] = useState<Ticket>();
  const [dragged, drag] = useState<Ticket>();
  const [said, say] = useState("");
  const search = new URLSearchParams({
    limit: String(pageSize),
    find,
    with: (opened ?? touched)?.id ?? "",
    ...offsets,
  });
  const { query, saving, ...tickets } = useTickets(team.id, search);

  const change = (ticket: Ticket, to: Change) => {
    const after = tickets.change(ticket, to);
    onTouch(after);
    if (opened) open(after);
    if (after.stage !== ticket.stage) say(`Moved ${nameOf(ticket)} to ${labelOf(after.stage)}`);
  };
  const handling: Handling = {
    touched,
    dragged,
    drag,
    open,
    covered: opened !== undefined,
    move: (ticket, to) => change(ticket, { stage: to.value }),
  };
  const lane = (look: LaneLook, page?: LanePage) =>
    page && (
      <Lane
        key={look.value}
        look={look}
        page={page}
        handling={handling}
        offset={Number(offsets[look.value] ?? 0)}
        onPage={(offset) => setPaged({ find, offsets: { ...offsets, [look.value]: String(offset) } })}
      />
    );
  const shown = opened && (latest(opened, query.data?.lanes) ?? opened);
  return (
    <>
      <Loaded query={query}>
        {(board) =>
          board.lanes.every(({ total }) => total === 0) ? (
            <NoTickets team={team} find={find} add={add} />
          ) : (
            <>
              <ErrorNotice error={query.error} />
              <div className="lanes" aria-busy={saving}>
                {lanes.map((look, i) => lane(look, board.lanes[i]))}
              </div>
              <p id="board-keys" className="muted small">
                Drag a ticket to another lane, or move it with Shift and ← or →. The arrow keys go from one ticket to
                another. {saving && "Saving…"}
              </p>
            </>
          )
        }
      </Loaded>
      <p className="unseen" aria-live="polite">
        {said}
      </p>
      {shown && (
        <TicketDialog
          team={team}
          ticket={shown}
          saving={saving}
          onChange={(to) => change(shown, to)}
          onStart={() => start(shown)}
          onClose={() => open(undefined)}
        />
      )}
      {starting && (
        <StartDialog
          title={`Start work on ${nameOf(starting)}`}
          from={{ team: team.id, ticket: refOf(starting) }}
          onClose={() => start(undefined)}
        />
      )}
    </>
  );
}

/** Finds a ticket that someone else may have moved, but never takes another file of its name for it. */
function latest(ticket: Ticket, pages: LanePage[] = []): Ticket | undefined {
  return pages.flatMap(({ tickets }) => tickets).find((other) => isSame(ticket, other));
}

const isSame = (ticket: Ticket, other: Ticket) => other.id === ticket.id && !ticket.also_in.includes(other.stage);

function NoTickets({ team, find, add }: Pick<LanesProps, "team" | "find" | "add">) {
  return (
    <div className="card" role="status">
      {find.trim() ? (
        <Empty icon={SearchX} title="No ticket matches">
          No ticket of {team.id} has “{find.trim()}” in its name, owner or text.
        </Empty>
      ) : (
        <Empty icon={SquareKanban} title={`${team.id} has no tickets yet`} actions={add}>
          Say what is wanted. It becomes a ticket in the backlog, where its owner's next turn finds it.
        </Empty>
      )}
    </div>
  );
}
