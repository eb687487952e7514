package pause

import (
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock starts at midnight on 1 January 2000
		for header, want := range map[string]time.Duration{
			"": 0, "soon": 0, "-1": 0, "1.5": 0, "120": 2 * time.Minute, "99999999999999999999": math.MaxUint32 * time.Second,
			"Sat, 01 Jan 2000 00:01:00 GMT": time.Minute, "Saturday, 01-Jan-00 00:01:00 GMT": time.Minute, "Sat Jan  1 00:01:00 2000": time.Minute,
			"Fri, 31 Dec 1999 23:59:00 GMT": 0,
		} {
			if got := Asked(header); got != want {
				t.Errorf("%q asks for %v, want %v", header, got, want)
			}
		}
	})
}

func FuzzAsked(f *testing.F) {
	f.Add("4294967296")
	f.Add("Fri, 31 Dec 9999 23:59:00 GMT")
	f.Add("Mon Jan  1 00:00:00 0001")
	f.Fuzz(func(t *testing.T, header string) {
		if got := Asked(header); got < 0 {
			t.Errorf("%q asks for %v", header, got)
		}
	})
}
