import { postChange } from "../api/events";
import type { Answer } from "../api/types";
import { Ask, Select, TextArea, toast, useForm } from "../ui";
import { nameOf, ownersOf, ticketsRoute, type Place, type Team } from "./api";

interface NewTicketProps {
  team: Team;
  onMade: (ticket: Place) => void;
  onClose: () => void;
}

export function NewTicketDialog({ team, onMade, onClose }: NewTicketProps) {
  const form = useForm(`ticket ${team.id}`, { request: "", owner: "" });
  const add = async () => {
    const made = await postChange<Answer<"/api/teams/{team}/tickets", "post">>(ticketsRoute(team.id), form.value);
    form.accept();
    toast(`Added ${nameOf(made.ticket)} for ${made.owner}`);
    onMade(made.ticket);
  };
  return (
    <Ask title={`New ticket for ${team.id}`} confirm="Add to the backlog" draft={form} perform={add} onClose={onClose}>
      <TextArea label="Request" hint="Its first line is the title." required rows={6} {...form.field("request")} />
      <Select
        label="Owner"
        options={[{ value: "", label: "The team's default" }, ...ownersOf(team)]}
        {...form.field("owner")}
      />
    </Ask>
  );
}
