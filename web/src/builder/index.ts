import { later } from "../ui";

export const BuilderPage = later(async () => (await import("./BuilderPage")).BuilderPage);
export { FlowsPage } from "./FlowsPage";
