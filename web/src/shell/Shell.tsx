import "./shell.css";
import { Compass, Monitor, Moon, RefreshCw, Sun } from "lucide-react";
import { Component, useEffect, type ReactNode } from "react";
import { Link, Redirect, Route, Switch, useLocation } from "wouter";
import { asError } from "../api/client";
import { followEvents, reconnecting } from "../api/events";
import { useQuery } from "../api/hooks";
import { ProjectDir } from "../api/project";
import { token, useLocked } from "../api/token";
import type { Answer } from "../api/types";
import { useStore } from "../store";
import { Button, Empty, ErrorState, Loaded } from "../ui";
import { Toasts } from "../ui/toast";
import { pages } from "./pages";
import { setTheme, useTheme } from "./theme";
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

function Sidebar() {
  const [location] = useLocation();
  return (
    <nav className="sidebar" aria-label="Main">
      <span className="brand">
        <img src="/icon.svg" alt="" width={24} height={24} />
        <span className="nav-label">rein</span>
      </span>
      {pages.map(
        ({ path, nav }) =>
          nav && (
            <Link
              key={path}
              href={path}
              title={nav.label}
              aria-current={location.startsWith(path) ? "page" : undefined}
            >
              <nav.icon />
              <span className="nav-label grow">{nav.label}</span>
              {nav.badge && <nav.badge />}
            </Link>
          ),
      )}
      <span className="grow" />
      <span role="status" className="connection row muted small">
        {useStore(reconnecting) && (
          <>
            <RefreshCw className="spin" />
            <span className="nav-label">Reconnecting…</span>
          </>
        )}
      </span>
      <ThemeSwitch />
    </nav>
  );
}

const themes = [
  { theme: "system", icon: Monitor, label: "System theme" },
  { theme: "light", icon: Sun, label: "Light theme" },
  { theme: "dark", icon: Moon, label: "Dark theme" },
] as const;

function ThemeSwitch() {
  const chosen = useTheme();
  return (
    <div role="group" aria-label="Theme" className="row wrap">
      {themes.map(({ theme, icon, label }) => (
        <Button
          key={theme}
          variant="quiet"
          icon={icon}
          label={label}
          aria-pressed={theme === chosen}
          onClick={() => setTheme(theme)}
        />
      ))}
    </div>
  );
}

/** Keeps a page that throws from taking the navigation with it. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(thrown: unknown) {
    return { error: asError(thrown) };
  }

  render() {
    const { error } = this.state;
    return error ? <ErrorState error={error} retry={() => this.setState({ error: undefined })} /> : this.props.children;
  }
}
