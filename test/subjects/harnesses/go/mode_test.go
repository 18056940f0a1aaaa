package settings

import (
	"os"
	"runtime"
	"sync"
	"testing"
)

func override() {
	os.Setenv("APP_MODE", "odd")
	os.Unsetenv("APP_MODE")
}

// Two goroutines that happen to share a thread would be one party.
func onOwnThreads(works ...func()) {
	var placed, done sync.WaitGroup
	placed.Add(len(works))
	done.Add(len(works))
	for _, work := range works {
		go func(work func()) {
			runtime.LockOSThread()
			placed.Done()
			placed.Wait()
			work()
			done.Done()
		}(work)
	}
	done.Wait()
}

func TestRacy(t *testing.T) {
	onOwnThreads(override, func() { isOdd() })
}

func TestFixedOverrides(t *testing.T) {
	t.Setenv("APP_MODE", "odd")
	onOwnThreads(func() {
		if !isOdd() {
			t.Error("the mode was not passed on")
		}
	})
}

func TestFixedUsesDefault(t *testing.T) {
	onOwnThreads(func() {
		if isOdd() {
			t.Error("the mode is left over")
		}
	})
}
