// This file keeps the go command out of node_modules.
module rein/tools

go 1.26
