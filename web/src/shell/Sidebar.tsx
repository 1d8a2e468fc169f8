import { Monitor, Moon, RefreshCw, Sun } from "lucide-react";
import { Link, useLocation } from "wouter";
import { reconnecting } from "../api/events";
import { useStore } from "../store";
import { Button } from "../ui";
import { pages } from "./pages";
import { setTheme, useTheme } from "./theme";

export function Sidebar() {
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
