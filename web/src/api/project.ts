import { createContext } from "react";

/** The folder that the server runs in. The shell knows it before it shows a page. */
export const ProjectDir = createContext("");
