// This file keeps the go command out of node_modules.
module rein/bench/langgraph

go 1.26
