import "./builder.css";
import { Play, Plus, Workflow } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer, ListedFlow } from "../api/types";
import { plural } from "../format";
import { RunDialog } from "../runs/RunDialog";
import { Badge, Button, Empty, Loaded, Page, SearchField, useSearch } from "../ui";
import { formatNames } from "./api";
import { NewFlowDialog } from "./NewFlowDialog";
import { keptText } from "./session/kept";

export function FlowsPage() {
  const listed = useQuery<Answer<"/api/flows">>("/api/flows");
  const errors = useQuery<Answer<"/api/flow-errors">>("/api/flow-errors").data?.errors;
  const [search, setSearch] = useSearch();
  const [creating, setCreating] = useState(false);
  const [running, setRunning] = useState<string>();
  const create = (
    <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
      New flow
    </Button>
  );
  const actions = (
    <>
      <SearchField label="Search flows" value={search} onChange={setSearch} />
      {create}
    </>
  );
  return (
    <Page title="Flows" actions={actions}>
      <Loaded query={listed}>
        {({ flows }) => {
          const found = flows.filter((f) => `${f.name} ${f.description}`.toLowerCase().includes(search.toLowerCase()));
          return (
            <>
              {flows.every(({ builtin }) => builtin) && !search && (
                <div className="card">
                  <Empty icon={Workflow} tone="accent" title="This project has no flows yet">
                    Draw one with New flow, or open a built-in flow below and make it your own.
                  </Empty>
                </div>
              )}
              {found.length === 0 && <Empty icon={Workflow} title="No flow matches" />}
              <FlowTable
                errors={errors}
                title="In this project"
                flows={found.filter(({ builtin }) => !builtin)}
                onRun={setRunning}
              />
              <FlowTable title="Built in" flows={found.filter(({ builtin }) => builtin)} onRun={setRunning} />
            </>
          );
        }}
      </Loaded>
      {creating && <NewFlowDialog onClose={() => setCreating(false)} />}
      {running && <RunDialog flow={running} onClose={() => setRunning(undefined)} />}
    </Page>
  );
}

interface FlowTableProps {
  title: string;
  flows: ListedFlow[];
  /** What a full check finds. A rehearsal may get past it, as it does past a provider that is not set up. */
  errors?: Record<string, string>;
  onRun: (name: string) => void;
}

function FlowTable({ title, flows, errors = {}, onRun }: FlowTableProps) {
  const checked = new Map(Object.entries(errors));
  const errorOf = ({ name, error }: ListedFlow) => error ?? checked.get(name);
  if (flows.length === 0) return null;
  return (
    <section className="stack">
      <h2>{title}</h2>
      <div className="card">
        <table className="table flow-table" aria-label={title}>
          <tbody>
            {flows.map((flow) => (
              <tr key={flow.name}>
                <td>
                  <Link className="row-link" href={url`/flows/${flow.name}`}>
                    {flow.name}
                  </Link>
                  <p className={errorOf(flow) ? "field-error" : "muted small"}>{errorOf(flow) ?? flow.description}</p>
                </td>
                <td className="number">
                  {errorOf(flow) && <Badge tone="bad">Has errors</Badge>}{" "}
                  {keptText(flow.path) !== null && <Badge tone="warn">Unsaved changes</Badge>}{" "}
                  {flow.schedule.length > 0 && <Badge tone="accent">{flow.schedule.join(", ")}</Badge>}{" "}
                  {!flow.builtin && <Badge>{formatNames[flow.format]}</Badge>}
                </td>
                <td className="number muted">{flow.steps > 0 && plural(flow.steps, "step")}</td>
                <td className="number">
                  {flow.format !== "flw" && (
                    <Button
                      icon={Play}
                      label={`Run ${flow.name}`}
                      disabled={Boolean(flow.error)}
                      onClick={() => onRun(flow.name)}
                    >
                      Run
                    </Button>
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
