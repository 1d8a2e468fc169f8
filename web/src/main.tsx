import "./ui/tokens.css";
import "./ui/base.css";
import "./ui/components.css";
import "./ui/controls.css";
import "./ui/text.css";
import { StrictMode } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { adoptToken } from "./api/token";
import { Shell } from "./shell/Shell";
import { applyTheme } from "./shell/theme";
import { keepFocus } from "./ui/focus";

adoptToken();
applyTheme();
keepFocus();
// Rendered at once, a page sends its requests before the first paint, and the server answers meanwhile.
flushSync(() =>
  createRoot(document.getElementById("root")!).render(
    <StrictMode>
      <Shell />
    </StrictMode>,
  ),
);
