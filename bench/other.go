//go:build !unix

package main

import "log"

func main() { log.Fatal("the benchmark reads peak memory as Unix reports it") }
