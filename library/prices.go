package library

import _ "embed" // for Prices

// Prices is the built-in price table.
//
//go:embed prices.yaml
var Prices string
