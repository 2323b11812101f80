package workload

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"gdsbench/backend"
)

func offsets(s Sequence) (all []int64) {
	for i := range s.Len() {
		offset, _ := s.At(i)
		all = append(all, offset)
	}
	return all
}

func TestSequentialOffsetsAndNamesAreIORs(t *testing.T) {
	l := Layout{Tasks: 3, TransferSize: 8, BlockSize: 16, Segments: 2}
	if got := offsets(l.Sequence(1, backend.Write)); !slices.Equal(got, []int64{16, 24, 64, 72}) || l.FileSize() != 96 || l.FileName([]string{"a", "b"}, 1) != "a" {
		t.Errorf("shared: %v", got)
	}
	l.FilePerTask = true
	if got := offsets(l.Sequence(1, backend.Write)); !slices.Equal(got, []int64{0, 8, 16, 24}) || l.FileSize() != 32 {
		t.Errorf("-F: %v", got)
	}
	if got := l.FileName([]string{"a", "d/b"}, 3); got != "d/b.00000003" {
		t.Errorf("-F: %s", got)
	}
}

func TestEveryTransferIsVisitedOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		l := Layout{Tasks: 1 + random.IntN(5), TransferSize: 8 * (1 + random.Int64N(9)), Segments: 1 + random.Int64N(7)}
		l.BlockSize = l.TransferSize * (1 + random.Int64N(40))
		var all []int64
		for task := range l.Tasks {
			written := l.RandomSequence(task, backend.Write, random.Int64())
			all = append(all, offsets(written)...)
			n := random.Int64N(written.Len() + 1)
			if got, want := offsets(written.ReadBack(n)), offsets(written)[:n]; !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Fatalf("%+v: reads %v after writing %v", l, got, want)
			}
		}
		slices.Sort(all)
		for i, offset := range all {
			if offset != int64(i)*l.TransferSize || int64(len(all))*l.TransferSize != l.FileSize() {
				t.Fatalf("%+v: visits %v", l, all)
			}
		}
	}
}

func TestRandomOrdersHaveNoPattern(t *testing.T) {
	for _, n := range []int64{4096, 50_000} {
		l := Layout{Tasks: 2, TransferSize: 8, BlockSize: 8 * n, Segments: 1, FilePerTask: true}
		written := l.RandomSequence(0, backend.Write, 1)
		floats := func(s Sequence) (all []float64) {
			for _, offset := range offsets(s) {
				all = append(all, float64(offset))
			}
			return all
		}
		order := floats(written)
		for name, other := range map[string][]float64{
			"file order": floats(l.Sequence(0, backend.Write)), "its own next offset": append(order[1:n:n], order[0]), "the read": floats(written.ReadBack(n)),
			"another task": floats(l.RandomSequence(1, backend.Write, 1)), "another seed": floats(l.RandomSequence(0, backend.Write, 2)),
		} {
			if r := stat.Correlation(order, other, nil); math.Abs(r) > 4/math.Sqrt(float64(n)) {
				t.Errorf("n=%d: correlates with %s by %.3f", n, name, r)
			}
		}
	}
}

func TestAHugeRandomOrderNeedsNoList(t *testing.T) {
	s := Layout{Tasks: 1, TransferSize: 4096, BlockSize: 1 << 60, Segments: 1}.RandomSequence(0, backend.Read, 1)
	if offset, access := s.At(s.Len() - 1); offset < 0 || offset >= 1<<60 || offset%4096 != 0 || access != backend.Read {
		t.Errorf("got %d, %v", offset, access)
	}
}

func TestSampleStaysWithinTheRequests(t *testing.T) {
	s := Layout{Tasks: 2, TransferSize: 8192, BlockSize: 16384, Segments: 1000}.Sequence(1, backend.Read)
	if got := s.Sample(3, 4096, 100); !slices.Equal(got, []int64{16384, 20480, 24576, 28672, 49152, 53248}) {
		t.Errorf("few: %v", got)
	}
	got := s.Sample(1000, 4096, 10)
	for i, offset := range got {
		if offset%32768 < 16384 || offset/32768/50 != int64(i) || len(got) != 10 {
			t.Fatalf("many: %v", got)
		}
	}
}

func TestReordered(t *testing.T) {
	for _, c := range []struct {
		placement Placement
		want      []int
		sameNode  int
	}{
		{Placement{[]int{0}, 1, 1}, []int{0}, 1},
		{Placement{[]int{0}, 3, 3}, []int{1, 2, 0}, 3},
		{Placement{[]int{0, 0, 1, 1, 2, 2}, 1, 6}, []int{2, 3, 4, 5, 0, 1}, 0}, // as IOR has it
		{Placement{[]int{0, 1, 0, 1}, 2, 8}, []int{2, 3, 0, 1, 6, 7, 4, 5}, 0},
		{Placement{[]int{0, 1, 1, 2}, 1, 4}, []int{2, 3, 0, 1}, 0},
		{Placement{[]int{0, 0, 0, 1}, 1, 4}, []int{3, 0, 1, 2}, 2},
	} {
		if got := c.placement.Reordered(1); !slices.Equal(got, c.want) || c.placement.AtHome(got) != c.sameNode {
			t.Errorf("%v: got %v", c.placement, got)
		}
	}
}

func TestPlace(t *testing.T) {
	p := Placement{Nodes: []int{0, 1, 0}, Threads: 2, Tasks: 6}
	for task, want := range [][2]int{{0, 4}, {1, 4}, {0, 2}, {1, 2}, {2, 4}, {3, 4}} {
		if got := [2]int{p.Place(task), p.Neighbours(task)}; got != want {
			t.Errorf("task %d: got %v", task, got)
		}
	}
}

// These orders are a running IOR's.
func TestIORsOrders(t *testing.T) {
	shared := Layout{Tasks: 2, TransferSize: 1, BlockSize: 8, Segments: 2}
	own := shared
	own.FilePerTask = true
	random, drawn := newGlibcRandom(1), Layout{Tasks: 1, TransferSize: 1, BlockSize: 1, Segments: 5}.DrawnSequence(0, 11, 16)
	for name, c := range map[string][2]any{
		"rand":       {[]int64{random.draw(), random.draw()}, []int64{1804289383, 846930886}},
		"-z":         {offsets(shared.ListSequence(shared.ShuffleList(0, 11, nil), backend.Read)), []int64{10, 13, 12, 1, 11, 26, 29, 28, 17, 27}},
		"-z -F":      {own.ShuffleList(0, 11, make([]int64, 99)), []int64{7, 3, 5, 4, 2, 0, 6, 1}},
		"-z -z":      {offsets(drawn), []int64{2, 13, 4, 8, 10}},
		"and again":  {drawn.Sample(5, 1, 5), []int64{2, 13, 4, 8, 10}},
		"-Z":         {Scattered(4, 0, 13), []int{2, 0, 3, 3}},
		"-Z far off": {Scattered(3, 100, 13), []int{2, 0, 1}},
		"-Z -Z":      {Permuted(4, 13), []int{2, 3, 1, 0}},
		"-C -Q 2":    {Placement{[]int{0, 0, 1, 1, 2, 2}, 1, 6}.Reordered(2), Shifted(6, 4)},
	} {
		if !reflect.DeepEqual(c[0], c[1]) {
			t.Errorf("%s: got %v, want %v", name, c[0], c[1])
		}
	}
}

func TestTheShuffleTakesEightBytesForEachOwnTransfer(t *testing.T) {
	list := Layout{Tasks: 50, TransferSize: 4096, BlockSize: 4096_000, Segments: 1000}.ShuffleList(7, 1, nil)
	if cap(list) != len(list) || len(list) < 900 || len(list) > 1100 {
		t.Errorf("%d offsets in room for %d", len(list), cap(list))
	}
}
