// Command floor is the least that a durable runner can do: start each step's
// process, and sync a record of it.
//
//	floor chain|fan STEPS FILE
package main

import (
	"log"
	"os"
	"os/exec"
	"strconv"
	"sync"
)

const width = 16

func main() {
	steps, err := strconv.Atoi(os.Args[2])
	check(err)
	record, err := os.Create(os.Args[3])
	check(err)
	step := func() {
		check(exec.Command("/bin/sh", "-c", "true").Run())
		_, err := record.Write(make([]byte, 200))
		check(err)
		check(record.Sync())
	}
	if os.Args[1] == "chain" {
		for range steps {
			step()
		}
		return
	}
	step()
	var running sync.WaitGroup
	slots := make(chan struct{}, width)
	for range steps {
		slots <- struct{}{}
		running.Go(func() {
			step()
			<-slots
		})
	}
	running.Wait()
	step()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
