// One goroutine calls os.Setenv, which cgo passes on to libc, while another reads in C.
// The reader takes the writer's lock only when the argument is "fixed".
package main

/*
#include <stdlib.h>
#include <string.h>

static int mode_is_usual(void)
{
	return strcmp(getenv("APP_MODE"), "usual") == 0;
}
*/
import "C"

import (
	"os"
	"runtime"
	"sync"
)

var envLock sync.Mutex

func changeMode() {
	envLock.Lock()
	defer envLock.Unlock()
	os.Setenv("APP_MODE", "odd")
	os.Setenv("APP_MODE", "usual")
}

func readMode() {
	if os.Args[1] == "fixed" {
		envLock.Lock()
		defer envLock.Unlock()
	}
	if C.mode_is_usual() == 0 {
		os.Exit(1)
	}
}

func main() {
	os.Setenv("APP_MODE", "usual")
	var placed, done sync.WaitGroup
	placed.Add(2)
	done.Add(2)
	for _, work := range []func(){readMode, changeMode} {
		go func(work func()) {
			// Two goroutines that happen to share a thread would be one party.
			runtime.LockOSThread()
			placed.Done()
			placed.Wait()
			work()
			done.Done()
		}(work)
	}
	done.Wait()
}
