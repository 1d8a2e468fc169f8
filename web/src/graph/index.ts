export { Canvas } from "./Canvas";
export { edgeStyle, type EdgeKind } from "./edges";
export { grid, layout, type Box, type Link } from "./layout";
