// The reader and the writer are on other threads in each run. The writer usually comes first, and
// the variable is also written before either starts. They share a lock if the argument is "fixed".
package main

/*
#include <stdlib.h>
*/
import "C"

import (
	"os"
	"runtime"
	"sync"
	"time"
)

var envLock sync.Mutex

func onOwnThread(done *sync.WaitGroup, work func()) {
	placed := make(chan bool)
	done.Add(1)
	go func() {
		runtime.LockOSThread()
		placed <- true
		work()
		done.Done()
	}()
	<-placed
}

func main() {
	os.Setenv("APP_MODE", "usual")
	var done, never sync.WaitGroup
	for i := 0; i < os.Getpid()%23; i++ {
		onOwnThread(&never, func() { select {} })
	}
	onOwnThread(&done, func() {
		envLock.Lock()
		defer envLock.Unlock()
		os.Setenv("APP_MODE", "odd")
		os.Setenv("APP_MODE", "usual")
	})
	onOwnThread(&done, func() {
		time.Sleep(20 * time.Millisecond)
		if os.Args[1] == "fixed" {
			envLock.Lock()
			defer envLock.Unlock()
		}
		C.getenv(C.CString("APP_MODE"))
	})
	done.Wait()
}
