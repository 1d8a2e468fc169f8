import "./ui/tokens.css";
import "./ui/base.css";
import "./ui/components.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { adoptToken } from "./api/token";
import { Shell } from "./shell/Shell";
import { applyTheme } from "./shell/theme";

adoptToken();
applyTheme();
createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <Shell />
  </StrictMode>,
);
