// Package clock is the monotonic clock behind every measurement.
package clock

import "time"

var origin = time.Now()

// Now is the time since the process started. It reads one clock, where [time.Now] reads two.
func Now() time.Duration { return time.Since(origin) }
