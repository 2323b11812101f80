package gpudirect

import (
	"testing"
	"time"

	"gdsbench/backend"
)

func TestBatchesHoldTheDepthWithinTheLimits(t *testing.T) {
	for peers := 1; peers <= processLimit; peers++ {
		for depth := 1; depth <= min(4096, processLimit/peers*maxBatchSize); depth++ {
			for _, transfer := range []int{4096, 1 << 20} {
				batches, size := batchShape(backend.Config{Depth: depth, Peers: peers, TransferSize: transfer})
				if batches*size < depth || batches > maxBatches || batches*peers > processLimit || size > maxBatchSize {
					t.Fatalf("%d tasks at depth %d get %d batches of %d each", peers, depth, batches, size)
				}
			}
		}
	}
}

func TestANapBetweenPollsAddsLittleToALatency(t *testing.T) {
	const us = time.Microsecond
	for latency, want := range map[time.Duration]time.Duration{0: 0, 600 * us: 0, 640 * us: 10 * us, 1280 * us: 20 * us, time.Minute: 50 * us} {
		if got := napFor(latency); got != want {
			t.Errorf("after a latency of %v: %v, want %v", latency, got, want)
		}
	}
}
