import "./shell.css";
import { Compass } from "lucide-react";
import { useEffect } from "react";
import { Link, Redirect, Route, Switch } from "wouter";
import { followEvents } from "../api/events";
import { useQuery } from "../api/hooks";
import { ProjectDir } from "../api/project";
import { token, useLocked } from "../api/token";
import type { Answer } from "../api/types";
import { useStore } from "../store";
import { Empty, Loaded } from "../ui";
import { Toasts } from "../ui/toast";
import { Boundary } from "./Boundary";
import { pages } from "./pages";
import { Sidebar } from "./Sidebar";
import { TokenPage } from "./TokenPage";

export function Shell() {
  const current = useStore(token);
  const locked = useLocked();
  useEffect(() => (locked ? undefined : followEvents()), [locked, current]);
  return (
    <>
      {locked && <TokenPage refused={current !== ""} />}
      {/* A restarted server has a new token. The pages stay mounted meanwhile, so that unsaved work is kept. */}
      {current !== "" && (
        <div className="shell" hidden={locked}>
          <a className="skip button" href="#main">
            Skip to the content
          </a>
          <Sidebar />
          <main id="main" tabIndex={-1}>
            <ProjectPages />
          </main>
          <Toasts />
        </div>
      )}
    </>
  );
}

/** Drafts are kept by project, so pages wait to know it, and start afresh if a restarted server has another. */
function ProjectPages() {
  return (
    <Loaded query={useQuery<Answer<"/api/project">>("/api/project", { live: true })}>
      {({ dir }) => (
        <ProjectDir key={dir} value={dir}>
          <Pages />
        </ProjectDir>
      )}
    </Loaded>
  );
}

function Pages() {
  return (
    <Switch>
      {pages.map(({ path, component: Content }) => (
        <Route key={path} path={path}>
          {(params) => (
            <Boundary key={path + JSON.stringify(params)}>
              <Content />
            </Boundary>
          )}
        </Route>
      ))}
      <Route path="/">
        <Redirect to="/runs" replace />
      </Route>
      <Route>
        <Empty
          icon={Compass}
          title="There is no such page"
          actions={
            <Link className="button" href="/runs">
              Go to the runs
            </Link>
          }
        />
      </Route>
    </Switch>
  );
}
