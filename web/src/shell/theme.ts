import { createSavedStore, useStore } from "../store";

export type Theme = "system" | "light" | "dark";

const saved = createSavedStore("rein.theme");

export const setTheme = (theme: Theme) => saved.set(theme);

export function useTheme(): Theme {
  const theme = useStore(saved);
  return theme === "light" || theme === "dark" ? theme : "system";
}

export function applyTheme() {
  const apply = () => (document.documentElement.dataset.theme = saved.get());
  apply();
  saved.subscribe(apply);
}
