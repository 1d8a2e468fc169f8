export { Canvas, fit } from "./Canvas";
export { edgeStyle, type EdgeKind } from "./edges";
export { grid, layout, snap, type Link } from "./layout";
export { Overview } from "./Overview";
