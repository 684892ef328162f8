package charttest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
)

// t stands for a test's *testing.T in the examples.
var t testing.TB = &recorder{}

// A recorder is a test that panics where a real one would end.
type recorder struct {
	testing.TB
	log strings.Builder
}

type ended string

func (*recorder) Helper()                           {}
func (*recorder) Context() context.Context          { return context.Background() }
func (r *recorder) Log(args ...any)                 { fmt.Fprintln(&r.log, args...) }
func (*recorder) Fatal(args ...any)                 { panic(ended(fmt.Sprint(args...))) }
func (*recorder) Fatalf(format string, args ...any) { panic(ended(fmt.Sprintf(format, args...))) }

// wantEnd checks that a test is ended, and with what message.
func wantEnd(t *testing.T, want string, test func(testing.TB)) {
	t.Helper()
	defer func() {
		t.Helper()
		cause := recover()
		if message, isEnded := cause.(ended); !isEnded || !strings.Contains(string(message), want) {
			t.Errorf("the test ends with %v\nwant %s", cause, want)
		}
	}()
	test(&recorder{})
}
