export { BuilderPage } from "./BuilderPage";
export { FlowsPage } from "./FlowsPage";
